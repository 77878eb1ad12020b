// The time that lwIP runs by. SysTick interrupts the network stack all along, and its handler calls a function in RAM.
#include "clock.h"

#include "board.h"

#include <lwip/sys.h>

struct systick {
  volatile uint32_t control, reload, current;
};
#define SYSTICK ((struct systick *)0xe000e010)

extern const char ram_code_start[], ram_code_end[];
static volatile uint32_t ticks, sum_of_ticks, last_address;

__attribute__((section(".ramfunc"), noinline)) static void count_tick(void) {
  uint32_t address;
  __asm__ volatile("mov %0, pc" : "=r"(address));
  last_address = address;
  sum_of_ticks += ++ticks;
}

void SysTick_Handler(void) { count_tick(); }

u32_t sys_now(void) { return ticks; }

void clock_start(void) {
  SYSTICK->reload = 2500;
  SYSTICK->current = 0;
  SYSTICK->control = 7;
}

void clock_check(void) {
  __asm__ volatile("cpsid i" ::: "memory");
  CHECK(ticks > 100 && sum_of_ticks == (uint32_t)((uint64_t)ticks * (ticks + 1) / 2));
  CHECK(last_address > (uintptr_t)ram_code_start && last_address <= (uintptr_t)ram_code_end);
}
