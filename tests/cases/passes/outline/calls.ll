; A call recurs with its arguments. Cortex-M0 has no far jump, so there the shared code needs a frame.
; A missing weak function can be called, but not jumped to.
; Module = outline:1
; Target M0 = thumbv6m-unknown-none-eabi
; Target M4 = thumbv7em-unknown-none-eabi
; Changes on M0 = first second third fourth OUTLINED_FUNCTION_L0
; Changes on M4 = first second third fourth OUTLINED_FUNCTION_L0

declare void @four(i32, i32, i32, i32)
declare extern_weak void @optional(i32)

; CHECK-LABEL: <first>:
; STOCK: R_ARM_THM_CALL four
; TUNED: R_ARM_THM_CALL OUTLINED_FUNCTION_L0
define i32 @first() nounwind {
  call void @four(i32 11, i32 12, i32 13, i32 14)
  ret i32 1
}

define i32 @second() nounwind {
  call void @four(i32 11, i32 12, i32 13, i32 14)
  ret i32 2
}

define i32 @third() nounwind {
  call void @four(i32 11, i32 12, i32 13, i32 14)
  ret i32 3
}

define i32 @fourth() nounwind {
  call void @four(i32 11, i32 12, i32 13, i32 14)
  ret i32 4
}

define i32 @has_assembly() nounwind {
  call void @four(i32 11, i32 12, i32 13, i32 14)
  call void asm sideeffect "nop", ""()
  ret i32 5
}

define i32 @calls_weak() nounwind {
  call void @optional(i32 0)
  call void @optional(i32 0)
  call void @optional(i32 0)
  call void @optional(i32 0)
  call void @optional(i32 0)
  call void @optional(i32 0)
  call void @optional(i32 0)
  call void @optional(i32 0)
  ret i32 6
}

; TUNED-LABEL: <OUTLINED_FUNCTION_L0>:
; M0-TUNED-NEXT: push {r4, lr}
; M0-TUNED: R_ARM_THM_CALL four
; M0-TUNED-NEXT: pop {r4, pc}
; M4-TUNED-NOT: push
; M4-TUNED: R_ARM_THM_JUMP24 four
