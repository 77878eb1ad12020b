// The routines that a back end calls. A program may bring its own `mem*`, and a project links libgcc for arithmetic.

__attribute__((weak)) void *memmove(void *to, const void *from, word size) {
  for (word done = 0; done < size; done++) {
    word at = (word)to < (word)from ? done : size - 1 - done;
    ((u8 *)to)[at] = ((const u8 *)from)[at];
  }
  return to;
}

__attribute__((weak)) void *memcpy(void *to, const void *from, word size) {
  for (word at = 0; at < size; at++)
    ((u8 *)to)[at] = ((const u8 *)from)[at];
  return to;
}

__attribute__((weak)) void *memset(void *to, int byte, word size) {
  while (size-- > 0)
    ((u8 *)to)[size] = byte;
  return to;
}

__attribute__((weak)) int memcmp(const void *a, const void *b, word size) {
  for (word at = 0; at < size; at++)
    if (((const u8 *)a)[at] != ((const u8 *)b)[at])
      return ((const u8 *)a)[at] - ((const u8 *)b)[at];
  return 0;
}

int bcmp(const void *a, const void *b, word size) { return memcmp(a, b, size); }

#if __SIZEOF_POINTER__ == 4
#ifndef HAS_LIBGCC
// These shift 64 bits only by constants, and `volatile` keeps their loops, so that none calls itself.
u64 __ashldi3(u64 value, int count) {
  for (volatile int left = count & 63; left > 0; left--)
    value += value;
  return value;
}

u64 __lshrdi3(u64 value, int count) {
  for (volatile int left = count & 63; left > 0; left--)
    value >>= 1;
  return value;
}

i64 __ashrdi3(i64 value, int count) { return value < 0 ? ~__lshrdi3(~value, count) : __lshrdi3(value, count); }

u64 __muldi3(u64 a, u64 b) {
  volatile u64 product = 0;
  for (; b; a += a, b >>= 1)
    if (b & 1)
      product += a;
  return product;
}

typedef struct {
  u64 quotient, rest;
} Division;

static Division divide(u64 dividend, u64 divisor) {
  u64 rest = 0;
  for (int bit = 0; bit < 64; bit++) {
    int carry = rest >> 63;
    rest = rest << 1 | dividend >> 63;
    dividend <<= 1;
    if (carry || rest >= divisor)
      rest -= divisor, dividend |= 1;
  }
  return (Division){dividend, rest};
}

static u64 magnitude(i64 value) { return value < 0 ? -(u64)value : (u64)value; }
static i64 with_sign(u64 value, int is_negative) { return is_negative ? -value : value; }

u64 __udivdi3(u64 a, u64 b) { return divide(a, b).quotient; }
u64 __umoddi3(u64 a, u64 b) { return divide(a, b).rest; }
i64 __divdi3(i64 a, i64 b) { return with_sign(__udivdi3(magnitude(a), magnitude(b)), (a < 0) != (b < 0)); }
i64 __moddi3(i64 a, i64 b) { return with_sign(__umoddi3(magnitude(a), magnitude(b)), a < 0); }

int __clzsi2(u32 value) {
  volatile int count = 32;
  for (; value; value >>= 1)
    count--;
  return count;
}
#endif

// Nothing interrupts a program but its own accesses, so these need no lock. Their names are built into clang.
u32 load(volatile u32 *at) __asm__("__atomic_load_4");
void store(volatile u32 *at, u32 value) __asm__("__atomic_store_4");
u32 exchange(volatile u32 *at, u32 value) __asm__("__atomic_exchange_4");
u32 fetch_add(volatile u32 *at, u32 value) __asm__("__atomic_fetch_add_4");
u32 fetch_xor(volatile u32 *at, u32 value) __asm__("__atomic_fetch_xor_4");
_Bool compare_exchange(volatile u32 *at, u32 *expected, u32 value) __asm__("__atomic_compare_exchange_4");

u32 load(volatile u32 *at) { return *at; }
void store(volatile u32 *at, u32 value) { *at = value; }
u32 fetch_add(volatile u32 *at, u32 value) { return exchange(at, *at + value); }
u32 fetch_xor(volatile u32 *at, u32 value) { return exchange(at, *at ^ value); }

u32 exchange(volatile u32 *at, u32 value) {
  u32 old = *at;
  *at = value;
  return old;
}

_Bool compare_exchange(volatile u32 *at, u32 *expected, u32 value) {
  u32 wanted = *expected;
  *expected = *at;
  if (*expected == wanted)
    *at = value;
  return *expected == wanted;
}
#endif

#ifdef __arm__
#define BASE_ABI __attribute__((pcs("aapcs")))
#define ALIGNED(name, parameters, call)                                                                                \
  void name parameters { call; }                                                                                       \
  void name##4 parameters { call; }                                                                                    \
  void name##8 parameters { call; }

ALIGNED(__aeabi_memcpy, (void *to, const void *from, word size), memcpy(to, from, size))
ALIGNED(__aeabi_memmove, (void *to, const void *from, word size), memmove(to, from, size))
ALIGNED(__aeabi_memset, (void *to, word size, int byte), memset(to, byte, size))
ALIGNED(__aeabi_memclr, (void *to, word size), memset(to, 0, size))

#ifndef HAS_LIBGCC
u64 __aeabi_llsl(u64 value, int count) { return __ashldi3(value, count); }
u64 __aeabi_llsr(u64 value, int count) { return __lshrdi3(value, count); }
i64 __aeabi_lasr(i64 value, int count) { return __ashrdi3(value, count); }
u64 __aeabi_lmul(u64 a, u64 b) { return __muldi3(a, b); }
u32 __aeabi_uidiv(u32 a, u32 b) { return __udivdi3(a, b); }
i32 __aeabi_idiv(i32 a, i32 b) { return __divdi3(a, b); }
u64 __aeabi_uidivmod(u32 a, u32 b) { return __umoddi3(a, b) << 32 | (u32)__udivdi3(a, b); }
u64 __aeabi_idivmod(i32 a, i32 b) { return (u64)__moddi3(a, b) << 32 | (u32)__divdi3(a, b); }

// A vector of this size comes back in r0 to r3, where the quotient and the remainder belong.
typedef u64 Pair __attribute__((vector_size(16)));
BASE_ABI Pair __aeabi_uldivmod(u64 a, u64 b) { return (Pair){__udivdi3(a, b), __umoddi3(a, b)}; }
BASE_ABI Pair __aeabi_ldivmod(i64 a, i64 b) { return (Pair){__divdi3(a, b), __moddi3(a, b)}; }
#endif
#endif

#if !defined(__x86_64__) && !defined(HAS_LIBGCC)
// A program's `long double` values are whole and below 2^31, so integers give the very results that folding does.
typedef union {
  long double value;
  u64 words[sizeof(long double) / 8];
} Real;

enum { TOP = sizeof(long double) / 8 - 1, FRACTION = TOP ? 48 : 52, BIAS = __LDBL_MAX_EXP__ - 1 };

static i64 whole(long double value) {
  u64 top = (Real){value}.words[TOP], one = 1ull << FRACTION;
  int exponent = (int)(top << 1 >> (FRACTION + 1)) - BIAS;
  i64 size = exponent < 0 || exponent > FRACTION ? 0 : ((top & (one - 1)) | one) >> (FRACTION - exponent);
  return top >> 63 ? -size : size;
}

static long double real(i64 value) {
  Real result = {0};
  u64 size = value < 0 ? -(u64)value : (u64)value, one = 1ull << FRACTION, exponent = BIAS + FRACTION;
  if (size == 0)
    return result.value;
  for (; size < one; size += size)
    exponent--;
  result.words[TOP] = (u64)(value < 0) << 63 | exponent << FRACTION | (size & (one - 1));
  return result.value;
}

#ifdef __arm__
#define ROUTINE(arm, other) BASE_ABI __aeabi_##arm
BASE_ABI int __aeabi_dcmplt(long double a, long double b) { return whole(a) < whole(b); }
BASE_ABI int __aeabi_dcmple(long double a, long double b) { return whole(a) <= whole(b); }
BASE_ABI int __aeabi_dcmpgt(long double a, long double b) { return whole(a) > whole(b); }
BASE_ABI int __aeabi_dcmpge(long double a, long double b) { return whole(a) >= whole(b); }
BASE_ABI int __aeabi_dcmpeq(long double a, long double b) { return whole(a) == whole(b); }
#else
#define ROUTINE(arm, other) __##other
long __lttf2(long double a, long double b) { return (whole(a) > whole(b)) - (whole(a) < whole(b)); }
long __letf2(long double a, long double b) { return __lttf2(a, b); }
long __gttf2(long double a, long double b) { return __lttf2(a, b); }
long __getf2(long double a, long double b) { return __lttf2(a, b); }
long __eqtf2(long double a, long double b) { return __lttf2(a, b); }
long __netf2(long double a, long double b) { return __lttf2(a, b); }
#endif
long double ROUTINE(dadd, addtf3)(long double a, long double b) { return real(whole(a) + whole(b)); }
long double ROUTINE(dsub, subtf3)(long double a, long double b) { return real(whole(a) - whole(b)); }
long double ROUTINE(dmul, multf3)(long double a, long double b) { return real((u64)whole(a) * whole(b)); }
long double ROUTINE(i2d, floatsitf)(i32 value) { return real(value); }
long double ROUTINE(ui2d, floatunsitf)(u32 value) { return real(value); }
long double ROUTINE(l2d, floatditf)(i64 value) { return real(value); }
long double ROUTINE(ul2d, floatunditf)(u64 value) { return real(value); }
i32 ROUTINE(d2iz, fixtfsi)(long double value) { return whole(value); }
#endif
