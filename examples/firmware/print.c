#include <stdarg.h>

#include "logger.h"

static void number(uint32_t value, unsigned base, bool is_negative, int width, char pad) {
  char digits[10];
  int count = 0;
  do
    digits[count++] = "0123456789abcdef"[value % base];
  while (value /= base);
  if (is_negative && pad == '0')
    uart_put('-');
  for (width -= count + is_negative; width > 0; width--)
    uart_put(pad);
  if (is_negative && pad != '0')
    uart_put('-');
  while (count > 0)
    uart_put(digits[--count]);
}

void print(const char *format, ...) {
  va_list list;
  va_start(list, format);
  for (; *format; format++) {
    if (*format != '%') {
      uart_put(*format);
      continue;
    }
    const char pad = *++format == '0' ? '0' : ' ';
    int width = 0;
    for (; *format >= '0' && *format <= '9'; format++)
      width = 10 * width + *format - '0';
    if (*format == 'c') {
      uart_put((char)va_arg(list, int));
    } else if (*format == 's') {
      for (const char *text = va_arg(list, const char *); *text; text++, width--)
        uart_put(*text);
      for (; width > 0; width--)
        uart_put(' ');
    } else if (*format == 'd') {
      const int value = va_arg(list, int);
      number(value < 0 ? -(uint32_t)value : (uint32_t)value, 10, value < 0, width, pad);
    } else {
      number(va_arg(list, unsigned), *format == 'x' ? 16 : 10, false, width, pad);
    }
  }
  va_end(list);
}
