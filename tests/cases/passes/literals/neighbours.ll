; Module = together:local literals:shared
; Target M0 = thumbv6m-unknown-none-eabi -fno-function-sections

@table = global [3 x ptr] [ptr @first, ptr @second, ptr @third]

; CHECK-LABEL: <first>:
; STOCK: .word 0x12345678
; TUNED-NOT: .word
define internal i32 @first() minsize nounwind {
  ret i32 305419896
}

; CHECK-LABEL: <second>:
; CHECK: .word 0x12345678
; CHECK-NOT: .word
define internal i32 @second(i32 %x) minsize nounwind {
  %y = xor i32 %x, 305419896
  ret i32 %y
}

; No literal is moved to this one, or past it.
; CHECK-LABEL: <visible>:
; CHECK: .word 0x12345678
define i32 @visible(i32 %x) minsize nounwind {
  %y = and i32 %x, 305419896
  ret i32 %y
}

; CHECK-LABEL: <third>:
; CHECK: .word 0x12345678
define internal i32 @third(i32 %x) minsize nounwind {
  %y = or i32 %x, 305419896
  ret i32 %y
}

!irgym.claimed = !{!0}
!0 = !{}
