// Writes a word to standard output and exits, under qemu-user.
  .global finish, _start
#ifdef __riscv
_start:
  .option push
  .option norelax
  la gp, __global_pointer$
  .option pop
  tail start
finish:
  mv a1, a0
  li a0, 1
  li a2, 4
  li a7, 64
  ecall
  li a0, 0
  li a7, 93
  ecall
#else
  .syntax unified
  .thumb_func
_start:
  bl start
  .thumb_func
finish:
  movs r1, r0
  movs r0, #1
  movs r2, #4
  movs r7, #4
  svc 0
  movs r0, #0
  movs r7, #1
  svc 0
#endif
