  .syntax unified
  .thumb
  .text
  .globl twice
  .type twice, %function
twice:
  push {r4, lr}
  bl called_by_assembly
  lsls r0, r0, #1
  pop {r4, pc}
