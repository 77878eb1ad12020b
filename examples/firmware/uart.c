#include "logger.h"

typedef struct {
  uint32_t data, status, reserved[4], flags, more[2], whole, fraction, line, control;
} Uart;

#define UART ((volatile Uart *)0x4000c000)
enum { CLOCK = 12000000, RECEIVER_EMPTY = 1 << 4, SENDER_FULL = 1 << 5, EIGHT_BITS = 0x60, ENABLED = 0x301 };

void uart_start(uint32_t baud) {
  const uint32_t divisor = (4 * CLOCK + baud / 2) / baud;
  UART->control = 0;
  UART->whole = divisor >> 6;
  UART->fraction = divisor & 63;
  UART->line = EIGHT_BITS;
  UART->control = ENABLED;
}

void uart_put(char letter) {
  if (letter == '\n')
    uart_put('\r');
  while (UART->flags & SENDER_FULL) {
  }
  UART->data = (uint8_t)letter;
}

char uart_get(void) {
  while (UART->flags & RECEIVER_EMPTY) {
  }
  return (char)UART->data;
}
