// Control flow that is not a plain call or branch: longjmp, computed goto, asm goto, varargs and a growing stack.
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static jmp_buf outer, inner;
static int failures;

__attribute__((cold)) static void complain(int code) { failures += code; }

static int parse(int depth, int value) {
  if (value % 4 == 3) {
    complain(1);
    longjmp(inner, value);
  }
  if (value == 10)
    longjmp(outer, 1);
  return depth == 0 ? value : parse(depth - 1, value + 4) + 1;
}

static int attempt(int value) {
  volatile int stage = 1;
  const int before = value * 3 + failures;
  if (value < 0)
    return 0;
  if (setjmp(inner)) {
    complain(2);
    return before + stage;
  }
  stage = 2;
  const int parsed = parse(value % 2 + 2 * (value % 4 == 0), value);
  stage = 3;
  return parsed + stage;
}

static int rarely(int value) {
  volatile int tries = 0;
  if (__builtin_expect(value == 2, 0)) {
    complain(3);
    if (setjmp(inner) == 0)
      complain(4);
    printf("try %d\n", tries);
    complain(tries);
  }
  if (value == 2 && ++tries < 3)
    parse(0, 3);
  return tries;
}

static int interpret(const unsigned char *code) {
  static const void *const steps[] = {&&add, &&twice, &&stop};
  int value = 0;
  goto *steps[*code++];
add:
  value += *code++;
  goto *steps[*code++];
twice:
  value *= 2;
  goto *steps[*code++];
stop:
  return value;
}

static int through_assembly(int value) {
  int kept = value;
  __asm__ goto("" : "+r"(kept) : : : away);
  return kept + 1;
away:
  return kept - 1;
}

static long sum(int count, ...) {
  if (count == 0)
    return 0;
  va_list arguments;
  va_start(arguments, count);
  long total = 0;
  for (int index = 0; index < count; ++index)
    total += index % 2 ? (long)va_arg(arguments, double) : va_arg(arguments, int);
  va_end(arguments);
  return total;
}

static int *scratch_sum(int size, int *total) {
  if (size == 0)
    return total;
  int *cells = __builtin_alloca(size * sizeof *cells);
  for (int round = 1; round <= size; ++round) {
    int row[round];
    for (int index = 0; index < round; ++index)
      row[index] = index + size;
    cells[round - 1] = row[round / 2];
  }
  *total += cells[size / 2];
  return scratch_sum(size - 1, total);
}

int main(int count, char **words) {
  static int total;
  if (!setjmp(outer))
    for (int value = count; words; ++value)
      total += attempt(value);
  total += rarely(count) + rarely(count + 1);
  total += interpret((const unsigned char[]){0, 5, 1, 0, 2, 1, 2}) + through_assembly(count);
  total += (int)(sum(count - 1) + sum(4, 1, 2.0, 3, 4.0));
  printf("%d %d\n", *scratch_sum(count + 5, &total), failures);
  return failures == 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
