// Runs `work` under qemu-user on a stack that is painted first, and prints how many of its bytes were used, in
// hexadecimal.
#include <stddef.h>

enum { SIZE = 1 << 17, PAINT = 0xa5 };

int work(void);
_Alignas(64) unsigned char stack[SIZE];
static char digits[8];

// Assembly, so that the start's own frame is on the other stack.
void run_on(unsigned char *top);
void call_kernel(long first, const void *second, long third, long call);

// clang-format off
#if defined(__x86_64__)
enum { WRITE = 1, EXIT = 60 };
__asm__(".text\n"
        "run_on: push %rbx; mov %rsp, %rbx; mov %rdi, %rsp; call work; mov %rbx, %rsp; pop %rbx; ret\n"
        "call_kernel: mov %rcx, %rax; syscall; ret\n");
#elif defined(__aarch64__)
enum { WRITE = 64, EXIT = 93 };
__asm__(".text\n"
        "run_on: stp x19, x30, [sp, #-16]!; mov x19, sp; mov sp, x0; bl work; mov sp, x19; ldp x19, x30, [sp], #16; ret\n"
        "call_kernel: mov x8, x3; svc 0; ret\n");
#elif defined(__arm__)
enum { WRITE = 4, EXIT = 1 };
__asm__(".text\n.syntax unified\n.thumb\n"
        ".thumb_func\nrun_on: push {r4, lr}; mov r4, sp; mov sp, r0; bl work; mov sp, r4; pop {r4, pc}\n"
        ".thumb_func\ncall_kernel: push {r7, lr}; movs r7, r3; svc 0; pop {r7, pc}\n");
#else
enum { WRITE = 64, EXIT = 93 };
__asm__(".text\n"
        "run_on: addi sp, sp, -16; sw ra, 0(sp); sw s1, 4(sp); mv s1, sp; mv sp, a0; call work\n"
        "  mv sp, s1; lw ra, 0(sp); lw s1, 4(sp); addi sp, sp, 16; ret\n"
        "call_kernel: mv a7, a3; ecall; ret\n");
#endif
// clang-format on

void start(void) {
  volatile unsigned char *const bytes = stack;
  for (size_t at = 0; at < SIZE; at++)
    bytes[at] = PAINT;
  run_on(stack + SIZE);
  size_t used = SIZE;
  while (bytes[SIZE - used] == PAINT)
    used--;
  for (size_t at = sizeof digits; at-- > 0; used >>= 4)
    digits[at] = "0123456789abcdef"[used & 15];
  call_kernel(1, digits, sizeof digits, WRITE);
  call_kernel(0, NULL, 0, EXIT);
}
