// Prints a digest of what the toolchain's routines give for seeded operands, their extremes among them.
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static uint32_t digest = 2166136261, state = 1;

static void note(uint64_t value) {
  for (int shift = 0; shift < 64; shift += 8)
    digest = (digest ^ (uint8_t)(value >> shift)) * 16777619;
}

static uint32_t draw(void) {
  state ^= state << 13;
  state ^= state >> 17;
  return state ^= state << 5;
}

static uint64_t operand(void) {
  static const uint64_t extremes[] = {0, 1, 2, INT32_MAX, 1U << 31, UINT32_MAX, INT64_MAX, 1ULL << 63};
  const uint64_t high = draw(), bits = high << 32 | draw();
  const uint64_t size = draw() % 4 ? bits >> draw() % 64 : extremes[draw() % 8];
  return draw() % 2 ? size : 0 - size;
}

static void divide(uint64_t n, uint64_t d) {
  if (d != 0) {
    note(n / d);
    note((n + 1) % d);
  }
  if (d != 0 && d != UINT64_MAX) {
    note((int64_t)n / (int64_t)d);
    note((int64_t)(n + 1) % (int64_t)d);
  }
  if ((uint32_t)d != 0) {
    note((uint32_t)n / (uint32_t)d);
    note((uint32_t)(n + 1) % (uint32_t)d);
  }
  if ((uint32_t)d != 0 && (uint32_t)d != UINT32_MAX) {
    note((int32_t)n / (int32_t)d);
    note((int32_t)(n + 1) % (int32_t)d);
  }
}

static void subtract(uint64_t a, uint64_t b) {
  union Real {
    uint64_t bits;
    double wide;
    float narrow;
  };
  // With the top bit of each exponent clear, neither is a NaN, whose sign no compiler keeps.
  const uint64_t finite = ~(1ULL << 62 | 1U << 30);
  const union Real x = {a & finite}, y = {b & finite};
  note((union Real){.wide = x.wide - y.wide}.bits);
  note((union Real){.wide = x.wide + y.wide}.bits);
  note((uint32_t)(union Real){.narrow = x.narrow - y.narrow}.bits);
  note((uint32_t)(union Real){.narrow = x.narrow + y.narrow}.bits);
}

static int sign(int order) { return (order > 0) - (order < 0); }

static void use_memory(void) {
  static _Alignas(4) char left[96], right[96];
  const size_t to = draw() % 12, from = draw() % 12, size = draw() % 80;
  const int byte = (int)(draw() % 3 * 0x17f);
  right[draw() % 95] = (char)draw();
  note((char *)memset(left + to, byte, size / 2) - left);
  note((char *)memcpy(left + from, right + to, size) - left);
  note((char *)memmove(right + to, right + from, size) - right);
  left[draw() % 95] = (char)draw();
  note(sign(memcmp(left + from, right + to, size)) + 3 * sign(strncmp(left + from, right + to, size)));
  note(sign(strcmp(left + from, right + to)) + 3 * strlen(right + from));
  const char *found[] = {memchr(left, byte, size), strchr(left + to, byte)};
  for (size_t index = 0; index < 2; index++)
    note(found[index] ? found[index] - left : -1);
  for (size_t index = 0; index < sizeof left; index++)
    note((uint8_t)left[index] << 8 | (uint8_t)right[index]);
}

void finish(const uint32_t *result);

void start(void) {
  for (int turn = 0; turn < 3000; turn++) {
    const uint64_t a = operand(), b = operand();
    divide(a, b);
    subtract(a, b);
    use_memory();
  }
  finish(&digest);
}
