; Function gives_it_up = attribute:noredzone
; Function for_speed = attribute:optsize
; Target X86 = x86_64-unknown-linux-gnu
; Changes on X86 = gives_it_up for_speed

; CHECK-LABEL: <gives_it_up>:
; STOCK: -4(%rsp)
; TUNED-NOT: -4(%rsp)
define void @gives_it_up() optsize nounwind {
  %slot = alloca i32
  store volatile i32 1, ptr %slot
  ret void
}

; CHECK-LABEL: <keeps_it>:
; CHECK: -4(%rsp)
define void @keeps_it() optsize nounwind {
  %slot = alloca i32
  store volatile i32 1, ptr %slot
  ret void
}

; `optsize` drops `minsize`.
; CHECK-LABEL: <for_speed>:
; STOCK: pushq $7
; TUNED: movl $7
define i32 @for_speed() minsize optsize {
  ret i32 7
}

; CHECK-LABEL: <smallest>:
; CHECK: pushq $7
define i32 @smallest() minsize optsize {
  ret i32 7
}
