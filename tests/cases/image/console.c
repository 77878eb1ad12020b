#include "board.h"

static void host(int operation, const void *argument) {
  register int r0 __asm__("r0") = operation;
  register const void *r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

void print(const char *name, unsigned value) {
  char text[14], *start = text + sizeof text;
  *--start = 0;
  *--start = '\n';
  do
    *--start = '0' + value % 10;
  while (value /= 10);
  *--start = ' ';
  host(4, name);
  host(4, start);
}

void leave(int status) { host(0x18, (void *)(status ? 0x20023 : 0x20026)); }
