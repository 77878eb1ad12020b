#include "board.h"

enum { WRITE_TEXT = 4, EXIT = 0x18, EXIT_SUCCEEDED = 0x20026, EXIT_FAILED = 0x20023 };

extern uint32_t copied_load[], copied_start[], copied_end[], zeroed_start[], zeroed_end[];
void semihost(unsigned operation, uintptr_t argument);
int main(void);

static uint32_t digest = 2166136261, random_state = 1;

static _Noreturn void finish(const char *label, uint32_t number, unsigned base, unsigned status) {
  char text[12], *start = text + sizeof text;
  *--start = 0;
  *--start = '\n';
  do
    *--start = "0123456789abcdef"[number % base];
  while (number /= base);
  semihost(WRITE_TEXT, (uintptr_t)label);
  semihost(WRITE_TEXT, (uintptr_t)start);
  for (;;)
    semihost(EXIT, status);
}

void board_fail(unsigned line) { finish("failed at line ", line, 10, EXIT_FAILED); }

void board_digest(const void *bytes, size_t size) {
  for (const uint8_t *byte = bytes; size--; byte++)
    digest = (digest ^ *byte) * 16777619;
}

uint32_t board_random(void) {
  random_state = random_state * 1664525 + 1013904223;
  return random_state >> 8;
}

// Only the start-up assembly calls these two.
void board_fault(void) { board_fail(0); }

void board_start(void) {
  const uint32_t *from = copied_load;
  for (volatile uint32_t *to = copied_start; to < copied_end;)
    *to++ = *from++;
  for (volatile uint32_t *to = zeroed_start; to < zeroed_end;)
    *to++ = 0;
  __asm__ volatile("" ::: "memory");
  CHECK(main() == 0);
  finish("passed ", digest, 16, EXIT_SUCCEEDED);
}
