// Reset and traps for RV32 in machine mode.
  .option arch, +zicsr
  .section .vectors, "ax"
  .global reset, semihost
reset:
  .option push
  .option norelax
  la gp, __global_pointer$
  .option pop
  la sp, stack_top
  la tp, thread_start
  la t0, trap
  csrw mtvec, t0
  tail board_start

  .balign 4
trap:
  tail board_fault

// A debugger knows the call by these three instructions, uncompressed and within one page.
  .option norvc
semihost:
  slli zero, zero, 0x1f
  ebreak
  srai zero, zero, 7
  ret
