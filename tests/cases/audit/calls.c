// Unusual ways to call: tail calls that must stay so, structures by value, a resolver, a naked function and a signal.
#include <signal.h>
#include <stdio.h>

typedef struct {
  long cells[5];
  unsigned low : 3, high : 11;
} Record;

static volatile sig_atomic_t signals;
static int complaints;

__attribute__((cold, noinline)) static void complain(int code) { complaints += code; }

static int odd(int left, int total);

static int even(int left, int total) {
  if (left == 0)
    return total;
  if (left % 1000 == 7) {
    complain(1);
    complain(left % 3);
    complain(total % 3);
    __attribute__((musttail)) return odd(left - 1, total + 2);
  }
  __attribute__((musttail)) return odd(left - 1, total + 1);
}

static int odd(int left, int total) {
  switch (left % 4) {
  case 0:
    if (left == 0)
      return -total;
    __attribute__((musttail)) return even(left - 1, total ^ 1);
  case 1:
    __attribute__((musttail)) return odd(left - 1, total);
  default:
    __attribute__((musttail)) return even(left - 1, total + 3);
  }
}

static Record turn(Record record, int times) {
  if (times == 0)
    return record;
  const long first = record.cells[0];
  for (int index = 0; index < 4; ++index)
    record.cells[index] = record.cells[index + 1];
  record.cells[4] = first + record.low++;
  record.high -= 5;
  return turn(record, times - 1);
}

static int doubled(int value) { return value * 2; }
__attribute__((used)) static void *resolve(void) { return (void *)doubled; }
int chosen(int value) __attribute__((ifunc("resolve")));

#ifdef __x86_64__
__attribute__((naked)) static int successor(int value) { __asm__("leal 1(%rdi), %eax\n ret"); }
#else
static int successor(int value) { return value + 1; }
#endif

static void count_signal(int number) { signals += number == SIGUSR1; }

static void release(const int *held) { complaints += *held; }

static long double mean(unsigned __int128 total, int count) { return (long double)(total >> 64) / count; }

int main(int count, char **words) {
  signal(SIGUSR1, count_signal);
  const Record start = {{1, 2, 3, 4, count}, 6, 9};
  const Record end = turn(start, 7);
  for (int round = 0; round < 3 && words; ++round) {
    __attribute__((cleanup(release))) const int held = round + signals;
    raise(SIGUSR1);
  }
  const int walked = even(1000000 + count, 0);
  printf("%d %ld %ld %d %d ", walked, start.cells[0], end.cells[4], end.high, chosen(successor(count)));
  printf("%d %.2Lf\n", complaints, mean((unsigned __int128)(count + 8) << 66, 5));
  return signals != 3;
}
