#include "board.h"

__attribute__((constructor)) static void second(void) { note(2); }

int runs_in_ram(void) {
  unsigned here;
  __asm__ volatile("mov %0, pc" : "=r"(here));
  return here >= 0x20000000;
}
