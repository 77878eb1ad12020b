#include "board.h"

static unsigned step(unsigned state, unsigned polynomial) { return state & 1 ? state >> 1 ^ polynomial : state >> 1; }

unsigned checksum(const void *data, unsigned size) {
  unsigned state = ~0u;
  for (const unsigned char *next = data; size--; next++) {
    state ^= *next;
    for (int bit = 0; bit < 8; bit++)
      state = step(state, 0xedb88320);
  }
  return ~state;
}

void sort(int *values, int count) {
  for (int gap = count / 2; gap > 0; gap /= 2)
    for (int end = gap; end < count; end++) {
      int value = values[end], at = end;
      for (; at >= gap && values[at - gap] > value; at -= gap)
        values[at] = values[at - gap];
      values[at] = value;
    }
}
