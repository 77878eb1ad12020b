// Vector types, and loops for the vectorisers: overlapping arrays, reductions and narrow indices that wrap.
#include <stdint.h>
#include <stdio.h>

typedef int32_t Ints __attribute__((vector_size(16)));
typedef float Floats __attribute__((vector_size(16)));
typedef uint8_t Bytes __attribute__((vector_size(16)));
typedef short Three __attribute__((ext_vector_type(3)));

static unsigned hash = 1;
static void mix(unsigned value) { hash = hash * 33 + value; }

static Ints larger(Ints a, Ints b) { return ((a > b) & a) | (~(a > b) & b); }

static int lane(Ints vector, unsigned index) { return index < 4 ? vector[index] : -1; }

void shift(int *to, const int *from, const int *step, int count) {
  for (int index = 0; index < count; ++index)
    to[index] = from[index] + *step;
}

__attribute__((noinline)) int around(const int *centre, unsigned knob, int *seen) {
  const int total = (int)(knob & 127) + 5;
  *seen = total;
  return centre[(int8_t)total] + centre[(int8_t)((int8_t)knob + 9)];
}

int main(int count, char **words) {
  Ints best = {count, -2, 30, 4};
  Floats scaled = {0.5F, 1.5F, 2.5F, 3.5F};
  Bytes bytes = {0};
  Three three = {1, 2, 3};
  for (int round = 0; round < 12 && words; ++round) {
    best = larger(best, __builtin_shufflevector(best, best + round, 5, 0, 7, 2));
    best[round % 4] -= round;
    scaled += __builtin_convertvector(best, Floats) * 0.25F;
    bytes = (bytes << 1) ^ (Bytes)best;
    three = three.zxy + (short)round;
    mix(lane(best, round) + __builtin_reduce_add(best) + bytes[round] + three.y);
  }
  mix((unsigned)(scaled[0] + scaled[3]) + lane(best, 9));

  static int table[512];
  for (int index = 0; index < 512; ++index)
    table[index] = index * count % 37 + index;
  shift(table + 1, table, table + 20, 70);
  shift(table + 200, table + 300, &count, 61);
  int seen = 0, least = 1000;
  for (unsigned knob = 115; knob < 135; ++knob)
    mix(around(table + 256, knob, &seen));
  for (int index = 3; index < 509; ++index) {
    least = table[index] < least ? table[index] : least;
    mix(table[index]);
  }
  printf("%u %d %d\n", hash, least, seen);
  return 0;
}
