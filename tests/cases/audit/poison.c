// Sums and shifts that are defined only under the condition that comes before them.
#include <limits.h>
#include <stdio.h>

static int hits;
static unsigned hash = 1;
static void mix(unsigned value) { hash = hash * 33 + value; }

static void count_bit(unsigned mask, unsigned place) {
  if (place < 32 && (mask >> place & 1))
    ++hits;
}

static void count_large(int value, int step) {
  if (value > INT_MAX - step || value + step > 100)
    hits += 10;
}

// The same sums, once signed and once wrapping.
static unsigned strides(int base, int step, int is_small) {
  const unsigned wrapped = (unsigned)base + (unsigned)step;
  if (is_small)
    return (base + step) + (base + 2 * step) + (base + step + 3);
  return wrapped ^ ((unsigned)base + 2U * step) ^ ((unsigned)base + 3U * step) ^ ((unsigned)base + 3U + step);
}

static int larger(int left, int right, int is_small) {
  if (is_small)
    return left + right > left;
  return (int)((unsigned)left + (unsigned)right) > left;
}

// It is set only on the paths that read it.
static int sometimes(int value, int rounds) {
  int last;
  int total = 0;
  for (int round = 0; round < rounds; ++round) {
    if (round > 0)
      total += last * round;
    last = value + round;
  }
  return total;
}

int main(int count, char **words) {
  count_bit(0xd0000001, 31);
  count_bit(0xd0000001, 35);
  count_large(INT_MAX, 5);
  count_large(3, 5);
  mix(strides(5, 7, 1) + strides(INT_MAX, INT_MAX - 1, 0) + strides(INT_MAX - count, 9, !words));
  mix(larger(3, 4, 1) + 2 * larger(INT_MAX, 4, 0) + 4 * larger(INT_MAX, count, !words));
  mix(sometimes(count, 5) + sometimes(7, count + 3));
  printf("%d %u\n", hits, hash);
  return hits != 11;
}
