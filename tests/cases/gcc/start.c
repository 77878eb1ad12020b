// Runs both halves of pair.c under qemu-user, and exits with the number of the first test that fails.
int gcc_check(void), clang_check(void);

#ifdef __cplusplus
extern "C"
#endif
    void _start(void) {
  int failed = gcc_check();
  failed = failed ? failed : clang_check();
#ifdef __riscv
  __asm__ volatile("mv a0, %0; li a7, 93; ecall" ::"r"(failed) : "a0", "a7");
#else
  __asm__ volatile(".syntax unified; mov r0, %0; movs r7, #1; svc 0" ::"r"(failed) : "r0");
#endif
}
