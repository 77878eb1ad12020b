// Vectors and reset for any Cortex-M. An image that wants SysTick defines its handler.
  .syntax unified
  .thumb

  .section .vectors, "a"
  .word stack_top, reset
  .rept 13
  .word board_fault
  .endr
  .word SysTick_Handler

  .text
  .global reset, semihost
  .thumb_func
reset:
#ifdef __ARM_FP
  ldr r0, =0xe000ed88 // CPACR: turn the FPU on.
  mov r1, #0xf00000
  str r1, [r0]
  dsb
  isb
#endif
  bl board_start

  .weak SysTick_Handler
  .thumb_func
SysTick_Handler:
  bl board_fault

  .thumb_func
semihost:
  bkpt 0xab
  bx lr
