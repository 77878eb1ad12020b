// Formatting, and printing to the log.
#include <stdio.h>
#include <string.h>

#include "runtime.h"

enum { MOST_DIGITS = 18 };

typedef struct {
  char *buffer;
  size_t size, length;
} output;

typedef struct {
  int width, precision;
  bool left, zeros, wide;
} conversion;

static void put(output *out, char character) {
  if (out->length + 1 < out->size) out->buffer[out->length] = character;
  out->length++;
}

static void put_padded(output *out, conversion how, const char *text, const char *end) {
  int padding = how.width - (int)(end - text);
  if (how.zeros && text < end && *text == '-') put(out, *text++);
  for (; !how.left && padding > 0; padding--) put(out, how.zeros ? '0' : ' ');
  while (text < end) put(out, *text++);
  for (; padding > 0; padding--) put(out, ' ');
}

// Digits are written backwards from `end`. These return where the text starts.
static char *digits(char *end, uint64_t number, unsigned base, int at_least) {
  do *--end = "0123456789abcdef"[number % base];
  while ((number /= base, --at_least > 0) || number);
  return end;
}

static char *real_digits(char *end, double number, int places) {
  if (!__builtin_isfinite(number)) return memcpy(end - 3, number != number ? "nan" : "inf", 3);
  uint64_t scale = 1;
  for (int place = 0; place < places; place++) scale *= 10;
  int zeros = 0;
  for (; number >= 1e19; number /= 10) zeros++;
  uint64_t whole = (uint64_t)number, fraction = (uint64_t)__builtin_rint((number - (double)whole) * (double)scale);
  if (places) *(end = digits(end, fraction % scale, 10, places) - 1) = '.';
  while (zeros--) *--end = '0';
  return digits(end, whole + fraction / scale, 10, 1);
}

// Puts the first `count` digits of a finite number in `kept`, rounded to even, and returns the first one's power of ten.
static int significant_digits(double number, char *kept, int count) {
  uint64_t bits;
  memcpy(&bits, &number, sizeof bits);
  int field = (int)(bits >> 52), power = (field ? field : 1) - 1075, length = 0;
  uint64_t mantissa = (bits & ((1ULL << 52) - 1)) | (field ? 1ULL << 52 : 0);
  // The exact value, lowest digit first. Halving is a product with 5 and a move of the point.
  char all[776];
  for (; mantissa; mantissa /= 10) all[length++] = (char)(mantissa % 10);
  for (int left = power < 0 ? -power : power; left; left--) {
    int carry = 0;
    for (int at = 0; at < length; at++, carry /= 10) all[at] = (char)((carry += all[at] * (power < 0 ? 5 : 2)) % 10);
    if (carry) all[length++] = (char)carry;
  }
  int exponent = length ? length - 1 + (power < 0 ? power : 0) : 0, dropped = length - count, carry = 0;
  if (dropped > 0) {
    bool half_goes_down = all[dropped] % 2 == 0;
    for (int at = 0; at < dropped - 1; at++) half_goes_down &= !all[at];
    carry = all[dropped - 1] >= (half_goes_down ? 6 : 5);
  }
  for (int at = 0; at < count; at++, carry /= 10) {
    carry += dropped + at < 0 ? 0 : all[dropped + at];
    kept[count - 1 - at] = (char)('0' + carry % 10);
  }
  if (carry) kept[0] = '1';
  return exponent + carry;
}

// For %e and %g.
static char *scientific_digits(char *end, double number, char letter, int precision) {
  if (!__builtin_isfinite(number)) return real_digits(end, number, 0);
  char kept[MOST_DIGITS + 1];
  int count = letter == 'e' ? precision + 1 : precision ? precision : 1;
  int exponent = significant_digits(number, kept, count), whole = 1;
  if (letter == 'g' && exponent >= -4 && exponent < count) {
    whole = exponent + 1;
  } else {
    end = digits(end, (uint64_t)(exponent < 0 ? -exponent : exponent), 10, 2);
    *--end = exponent < 0 ? '-' : '+';
    *--end = 'e';
  }
  while (letter == 'g' && count > whole && kept[count - 1] == '0') count--;
  for (int at = count - 1; at >= (whole > 0 ? 0 : whole - 1); at--) {
    *--end = at < 0 ? '0' : kept[at];
    if (at == whole) *--end = '.';
  }
  return end;
}

static int read_number(const char **format, va_list *arguments) {
  if (**format == '*') return ++*format, va_arg(*arguments, int);
  int number = 0;
  while (**format >= '0' && **format <= '9') number = number * 10 + *(*format)++ - '0';
  return number;
}

static conversion read_conversion(const char **format, va_list *arguments) {
  conversion how = {.precision = -1};
  for (; **format == '-' || **format == '0'; ++*format) *(**format == '-' ? &how.left : &how.zeros) = true;
  how.width = read_number(format, arguments);
  if (**format == '.') ++*format, how.precision = read_number(format, arguments);
  // On wasm32 only long long is wider than int.
  how.wide = strncmp(*format, "ll", 2) == 0;
  while (**format == 'l' || **format == 'z' || **format == 'h') ++*format;
  return how;
}

static void convert(output *out, char letter, conversion how, va_list *arguments) {
  char room[352], *end = room + sizeof room, *text = end;
  if (letter == 's') {
    text = end = va_arg(*arguments, char *);
    while (end - text != how.precision && *end) end++;
  } else if (letter == 'd' || letter == 'i') {
    int64_t number = how.wide ? va_arg(*arguments, int64_t) : va_arg(*arguments, int);
    text = digits(end, number < 0 ? -(uint64_t)number : (uint64_t)number, 10, 1);
    if (number < 0) *--text = '-';
  } else if (letter == 'u' || letter == 'x' || letter == 'p') {
    uint64_t number = how.wide ? va_arg(*arguments, uint64_t) : va_arg(*arguments, unsigned);
    text = digits(end, number, letter == 'u' ? 10 : 16, 1);
  } else if (letter == 'f' || letter == 'e' || letter == 'g') {
    double number = va_arg(*arguments, double);
    int precision = how.precision < 0 ? 6 : how.precision > MOST_DIGITS ? MOST_DIGITS : how.precision;
    text = letter == 'f' ? real_digits(end, __builtin_fabs(number), precision)
                         : scientific_digits(end, __builtin_fabs(number), letter, precision);
    if (number < 0) *--text = '-';
  } else {
    *--text = letter == 'c' ? (char)va_arg(*arguments, int) : letter;
  }
  put_padded(out, how, text, end);
}

int vsnprintf(char *buffer, size_t size, const char *format, va_list arguments) {
  output out = {buffer, size, 0};
  while (*format) {
    if (*format++ != '%') {
      put(&out, format[-1]);
      continue;
    }
    conversion how = read_conversion(&format, &arguments);
    if (*format) convert(&out, *format++, how, &arguments);
  }
  if (size) buffer[out.length < size ? out.length : size - 1] = '\0';
  return (int)out.length;
}

int snprintf(char *buffer, size_t size, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(buffer, size, format, arguments);
  va_end(arguments);
  return length;
}

static char line[4096];
static size_t line_length;

static void send_line(void) {
  irgym_core_log_info(&(observer_string_t){(uint8_t *)line, line_length});
  line_length = 0;
}

void irgym_flush(void) {
  if (line_length) send_line();
}

int printf(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  char *text = irgym_scratch((size_t)length + 1);
  va_start(arguments, format);
  vsnprintf(text, (size_t)length + 1, format, arguments);
  va_end(arguments);
  for (; *text; text++) {
    // The host takes only whole UTF-8 characters, so a long line is cut before one.
    bool full = line_length + ((*text & 0xC0) == 0x80 ? 1 : 4) > sizeof line;
    if (*text == '\n' || full) send_line();
    if (*text != '\n') line[line_length++] = *text;
  }
  return length;
}

int puts(const char *text) { return printf("%s\n", text); }
