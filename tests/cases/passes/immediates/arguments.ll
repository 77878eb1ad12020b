; Cortex-M0 keeps the constant in a saved register. Cortex-M4 can load one without setting the flags, and needs no help.
; Module = immediates:arguments
; Function opts_out = not:immediates:arguments
; Function thorough = immediates:blocks
; Target M0 = thumbv6m-unknown-none-eabi
; Target M4 = thumbv7em-unknown-none-eabi
; Changes on M0 = twice thorough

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

; Here the constant is stored, so only `blocks` loads it again.
; CHECK-LABEL: <thorough>:
; M0-TUNED-COUNT-2: #77
define void @thorough() minsize optsize nounwind {
entry:
  %first = call i32 @give()
  store volatile i32 77, ptr @port
  %second = call i32 @give()
  %is_five = icmp eq i32 %second, 5
  br i1 %is_five, label %again, label %end
again:
  store volatile i32 77, ptr @port
  br label %end
end:
  ret void
}

@port = external global i32
