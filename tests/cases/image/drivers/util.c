#include "board.h"

static unsigned step(unsigned clock, unsigned rate) { return (clock + rate / 2) / rate; }

unsigned divider(unsigned clock, unsigned rate) {
  if (clock < 1000000)
    return step(clock, rate * 8) | 0x8000;
  if (clock > 50000000)
    return step(clock / 4, rate * 16) | 0x4000;
  return step(clock, rate * 16);
}
