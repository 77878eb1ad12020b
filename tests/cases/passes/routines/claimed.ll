; Module = routines:short
; Target M0 = thumbv6m-unknown-none-eabi
; Changes on M0 = __aeabi_uidivmod

declare i32 @strlen(ptr)

; CHECK-LABEL: <divides>:
define i32 @divides(i32 %n, i32 %d, ptr %text) minsize nounwind {
  %length = call i32 @strlen(ptr %text)
  %more = add i32 %n, %length
  %quotient = udiv i32 %more, %d
  ret i32 %quotient
}

; TUNED: <__aeabi_uidivmod>:
; CHECK-NOT: <strlen>:
!irgym.claimed = !{!0}
!0 = !{!"strlen"}
