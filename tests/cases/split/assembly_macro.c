#include <stdio.h>

static int __attribute__((used)) step(int x) { return x * 3 + 1; }

__asm__(
    ".text\n.globl trampoline\ntrampoline: jmp step\n.equ AMOUNT, 5\n.macro bump reg; addl $AMOUNT, \\reg; .endm\n");
int trampoline(int);

__attribute__((noinline)) int bumped(int x) {
  __asm__("bump %0" : "+r"(x));
  return x;
}

int main(void) { printf("%d %d\n", trampoline(4), bumped(1)); }
