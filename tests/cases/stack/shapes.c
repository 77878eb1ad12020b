// Each `case_` function goes to its deepest point, and takes stack in a way that a frame's size alone does not show.
#include <stdarg.h>

#define APART __attribute__((noinline))

volatile int source = 3;

APART void fill(volatile char *bytes, int size) {
  for (int at = 0; at < size; at++)
    bytes[at] = (char)at;
}

APART int case_leaf(void) {
  volatile char bytes[100];
  for (int at = 0; at < 100; at++)
    bytes[at] = 1;
  return bytes[source];
}

APART int case_large(void) {
  volatile char bytes[70000];
  fill(bytes, 70000);
  return bytes[source] + case_leaf();
}

APART int case_middling(void) {
  volatile char bytes[5000];
  fill(bytes, 5000);
  return bytes[source];
}

APART int many(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l) {
  return (int)(a + b * c + d * e + f * g + h * i + j * k + l) + case_leaf();
}

APART int case_arguments(void) { return many(source, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12) + 1; }

APART int sum(int count, ...) {
  va_list arguments;
  va_start(arguments, count);
  int total = case_leaf();
  while (count--)
    total += va_arg(arguments, int);
  va_end(arguments);
  return total;
}

APART int case_variadic(void) { return sum(5, 1, 2, 3, 4, 5) + 1; }

APART int case_tail(void) { return source ? case_middling() : case_leaf(); }

APART int choose(int which) {
  switch (which) {
  case 0:
    return source * 5;
  case 1:
    return case_leaf() + 1;
  case 2:
    return source ^ 77;
  case 3:
    return case_middling() + 2;
  case 4:
    return source - 9;
  case 5:
    return source * source;
  case 6:
    return source | 64;
  default:
    return 0;
  }
}

APART int case_switch(void) { return choose(source) + 1; }

// At -Oz, Thumb calls through a register what it calls three times.
APART int case_repeated(void) { return case_leaf() * case_leaf() + case_leaf() - case_leaf(); }

// Division and floating point are libgcc's on a small core.
APART int case_library(void) { return (int)((long long)source * 0x123456789 / (source + 4)) + (int)(source / 0.7); }

// The outliner takes these apart.
#define TWIN(name, k)                                                                                                  \
  APART int name(int x) { return (choose(x) * 3 + choose(x + 1) * 5 + choose(x + 2) * 7 + source) ^ (k); }
TWIN(one, 11)
TWIN(two, 23)
TWIN(three, 37)

APART int case_outlined(void) { return one(1) + two(2) + three(3); }
