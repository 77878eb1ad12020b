// Code with each thing that the checker of registers must understand.
#if defined(__riscv_vector)
#include <riscv_vector.h>
#elif defined(__ARM_NEON)
#include <arm_neon.h>
#elif defined(__AMX_INT8__)
#include <immintrin.h>
#endif

int source(int);
double measure(double);
void sink(int, int, int, long long);

// Values that live across calls, loops and joins.
int calls(const int *values, int count, int scale, double bias) {
  int low = 0, high = 0;
  long long sum = 0;
  for (int at = 0; at < count; ++at) {
    const int value = source(values[at]) * scale;
    if (value < low)
      low = source(value + high);
    else if (value > high)
      high = value ^ low;
    sum += static_cast<long long>(value) * (at + low);
    bias += measure(bias);
  }
  sink(low, high, scale, sum);
  return low / (high | 1) + static_cast<int>(bias);
}

// Parts of registers.
unsigned parts(const unsigned char *bytes, unsigned short *halves, unsigned count) {
  unsigned char check = 7;
  unsigned short total = 0;
  for (unsigned at = 0; at < count; ++at) {
    check = (check << (bytes[at] & 3)) ^ bytes[at + 1] / (check | 1);
    halves[at] = total += halves[at] >> 8;
  }
  return check + total + (total > count);
}

// Values that only a landing pad reads.
int unwinds(int first, int second, int third) {
  int stage = first * 3;
  try {
    stage += source(second);
    stage ^= source(third + stage);
  } catch (const int thrown) {
    return thrown + stage * first - second;
  }
  return stage;
}

// An early clobber, and a tied operand.
int constraints(int first, int second, int third) {
  int result;
  asm("" : "=&r"(result), "+r"(third) : "r"(first), "r"(second));
  return result * third;
}

// Tuples, whose lanes live apart. RISC-V's vectors and x86's tiles have a round of allocation to themselves.
void wide(int *to, const int *from, unsigned long count) {
  for (unsigned long at = 0; at < count; at += 64) {
#if defined(__riscv_vector)
    const vint32m2x2_t pair = __riscv_vlseg2e32_v_i32m2x2(from + at, count);
    const vint32m2_t even = __riscv_vget_i32m2(pair, 0), odd = __riscv_vget_i32m2(pair, 1);
    const vint32m2_t sum = __riscv_vnsra(__riscv_vwadd_vv(even, odd, count), 1, count);
    __riscv_vsseg2e32(to + at, __riscv_vcreate_v_i32m2x2(sum, __riscv_vslideup(odd, sum, at, count)), count);
#elif defined(__ARM_NEON)
    int32x4x3_t three = vld3q_s32(from + at);
    three.val[1] = vmulq_s32(vaddq_s32(three.val[0], three.val[2]), vld1q_s32(to));
    three.val[0] = vaddq_s32(three.val[1], three.val[0]);
    vst3q_s32(to + at, three);
#elif defined(__AMX_INT8__)
    __tile1024i left = {4, 16}, right = {4, 32}, product = {4, 32};
    __tile_loadd(&left, from + at, 64);
    __tile_loadd(&right, from, 64);
    __tile_zero(&product);
    __tile_dpbssd(&product, left, right);
    __tile_stored(to + at, 64, product);
#else
    to[at] = from[at] * from[at + 1];
#endif
  }
}
