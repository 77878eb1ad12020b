; A frame would move the stack pointer under a callee that reads its fifth argument by it.
; Module = outline:1
; Target M0 = thumbv6m-unknown-none-eabi
; Changes on M0 = first second third fourth OUTLINED_FUNCTION_L0

declare void @five(i32, i32, i32, i32, i32)

; CHECK-COUNT-4: R_ARM_THM_CALL five
define i32 @first() nounwind {
  call void @five(i32 11, i32 12, i32 13, i32 14, i32 15)
  ret i32 1
}

define i32 @second() nounwind {
  call void @five(i32 11, i32 12, i32 13, i32 14, i32 15)
  ret i32 2
}

define i32 @third() nounwind {
  call void @five(i32 11, i32 12, i32 13, i32 14, i32 15)
  ret i32 3
}

define i32 @fourth() nounwind {
  call void @five(i32 11, i32 12, i32 13, i32 14, i32 15)
  ret i32 4
}

; TUNED-LABEL: <OUTLINED_FUNCTION_L0>:
; TUNED-NOT: push
; TUNED: bx lr
