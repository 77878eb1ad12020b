#include "logger.h"

extern uint32_t data_start[], data_end[], data_load[], bss_start[], bss_end[], stack_top[];
volatile uint32_t milliseconds;

void reset(void) {
  for (volatile uint32_t *to = data_start, *from = data_load; to < data_end;)
    *to++ = *from++;
  for (volatile uint32_t *to = bss_start; to < bss_end;)
    *to++ = 0;
  main();
}

static void halt(void) {
  for (;;) {
  }
}

static void tick(void) { milliseconds++; }

__attribute__((section(".vectors"), used)) static void *const vectors[16] = {stack_top, reset, halt, halt, [15] = tick};
