// The least that lets a bare-metal Arm or RISC-V object run under qemu-user: a start, output, and the compiler's helpers.
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __arm__
enum { WRITE = 4, EXIT = 1 };
#define REGISTER(name, arm, riscv) register long name __asm__(arm)
#define TRAP "svc 0"
#else
enum { WRITE = 64, EXIT = 93 };
#define REGISTER(name, arm, riscv) register long name __asm__(riscv)
#define TRAP "ecall"
#endif

static void call_kernel(long call, long first, long second, long third) {
  REGISTER(a, "r0", "a0") = first;
  REGISTER(b, "r1", "a1") = second;
  REGISTER(c, "r2", "a2") = third;
  REGISTER(number, "r7", "a7") = call;
  __asm__ volatile(TRAP : "+r"(a) : "r"(b), "r"(c), "r"(number) : "memory");
}

int main(int, char **);
void _start(void) { call_kernel(EXIT, main(1, NULL), 0, 0); }

// Prints the format as it is, and then the first argument in hexadecimal.
int printf(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char digits[9] = "00000000\n";
  for (unsigned value = va_arg(arguments, unsigned), at = 8; at-- > 0; value >>= 4)
    digits[at] = "0123456789ABCDEF"[value & 15];
  va_end(arguments);
  while (*format)
    call_kernel(WRITE, 1, (long)format++, 1);
  call_kernel(WRITE, 1, (long)digits, sizeof digits);
  return 0;
}

void *memmove(void *to, const void *from, size_t size) {
  for (size_t done = 0; done < size; done++) {
    size_t at = to < from ? done : size - 1 - done;
    ((char *)to)[at] = ((const char *)from)[at];
  }
  return to;
}

void *memcpy(void *to, const void *from, size_t size) { return memmove(to, from, size); }

void *memset(void *to, int byte, size_t size) {
  while (size-- > 0)
    ((char *)to)[size] = (char)byte;
  return to;
}

size_t strlen(const char *text) {
  size_t length = 0;
  while (text[length])
    length++;
  return length;
}

int strcmp(const char *a, const char *b) {
  while (*a && *a == *b)
    a++, b++;
  return (unsigned char)*a - (unsigned char)*b;
}

// These shift only by constants, so that none calls itself.
uint64_t __ashldi3(uint64_t value, int count) {
  for (volatile int left = count; left > 0; left--)
    value += value;
  return value;
}

uint64_t __lshrdi3(uint64_t value, int count) {
  for (volatile int left = count; left > 0; left--)
    value >>= 1;
  return value;
}

int64_t __ashrdi3(int64_t value, int count) { return value < 0 ? ~__lshrdi3(~value, count) : __lshrdi3(value, count); }

uint64_t __udivdi3(uint64_t dividend, uint64_t divisor) {
  uint64_t rest = 0;
  for (int bit = 0; bit < 64; bit++) {
    int carry = rest >> 63;
    rest = rest << 1 | dividend >> 63;
    dividend <<= 1;
    if (carry || rest >= divisor)
      rest -= divisor, dividend |= 1;
  }
  return dividend;
}

int64_t __divdi3(int64_t a, int64_t b) {
  uint64_t size = __udivdi3(a < 0 ? -(uint64_t)a : a, b < 0 ? -(uint64_t)b : b);
  return (a < 0) != (b < 0) ? -size : size;
}

uint64_t __umoddi3(uint64_t a, uint64_t b) { return a - __udivdi3(a, b) * b; }
int64_t __moddi3(int64_t a, int64_t b) { return a - (uint64_t)__divdi3(a, b) * b; }

#ifdef __arm__
#define ALIAS(name, target) __asm__(".globl " #name "\n.thumb_set " #name ", " #target);
#define ALIGNED_ALIASES(name, target) ALIAS(name, target) ALIAS(name##4, target) ALIAS(name##8, target)

void set_bytes(void *to, size_t size, int byte) { memset(to, byte, size); }
void clear_bytes(void *to, size_t size) { memset(to, 0, size); }
ALIGNED_ALIASES(__aeabi_memcpy, memmove)
ALIGNED_ALIASES(__aeabi_memmove, memmove)
ALIGNED_ALIASES(__aeabi_memset, set_bytes)
ALIGNED_ALIASES(__aeabi_memclr, clear_bytes)
ALIAS(__aeabi_llsl, __ashldi3)
ALIAS(__aeabi_llsr, __lshrdi3)
ALIAS(__aeabi_lasr, __ashrdi3)
ALIAS(__aeabi_unwind_cpp_pr0, _start)
ALIAS(__aeabi_unwind_cpp_pr1, _start)

// A vector of this size comes back in r0 to r3, where the quotient and the remainder belong.
typedef uint64_t Pair __attribute__((vector_size(16)));
Pair __aeabi_uldivmod(uint64_t a, uint64_t b) { return (Pair){__udivdi3(a, b), __umoddi3(a, b)}; }
Pair __aeabi_ldivmod(int64_t a, int64_t b) { return (Pair){__divdi3(a, b), __moddi3(a, b)}; }
#endif
