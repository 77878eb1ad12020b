; Nothing says which routines the link has of its own, so all stay.
; Module = routines:short
; Target M0 = thumbv6m-unknown-none-eabi

declare i32 @strlen(ptr)

; CHECK-LABEL: <divides>:
define i32 @divides(i32 %n, i32 %d, ptr %text) minsize nounwind {
  %length = call i32 @strlen(ptr %text)
  %more = add i32 %n, %length
  %quotient = udiv i32 %more, %d
  ret i32 %quotient
}
