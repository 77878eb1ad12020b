; Cortex-M0 keeps the constant in a saved register. Cortex-M4 can load one without setting the flags, and needs no help.
; Module = immediates:blocks
; Function opts_out = not:immediates:blocks
; Target M0 = thumbv6m-unknown-none-eabi
; Target M4 = thumbv7em-unknown-none-eabi
; Changes on M0 = twice

declare void @take(i32)
declare i32 @give()

; CHECK-LABEL: <twice>:
; M0-STOCK: movs r4, #77
; M0-TUNED-COUNT-2: movs r0, #77
define i32 @twice() minsize optsize nounwind {
  call void @take(i32 77)
  call void @take(i32 77)
  %last = call i32 @give()
  %sum = add i32 %last, 1
  ret i32 %sum
}

; CHECK-LABEL: <opts_out>:
define i32 @opts_out() minsize optsize nounwind {
  call void @take(i32 77)
  call void @take(i32 77)
  %last = call i32 @give()
  %sum = add i32 %last, 1
  ret i32 %sum
}
