; Module = constants:move
; Function opts_out = not:constants:move
; Target X86 = x86_64-unknown-linux-gnu
; Target I686 = i686-unknown-linux-gnu
; Target THUMB = thumbv7m-unknown-none-eabi
; Changes on X86 = narrow narrow_negative wide wide_negative between_compare_and_use
; Changes on I686 = narrow narrow_negative wide wide_negative between_compare_and_use

; CHECK-LABEL: <narrow>:
; THUMB-NEXT: movs r0, #7
; I686-TUNED-NEXT: movl $7, %eax
; X86-STOCK-NEXT: pushq $7
; X86-STOCK-NEXT: popq %rax
; X86-TUNED-NEXT: movl $7, %eax
define i32 @narrow() minsize optsize {
  ret i32 7
}

; X86-LABEL: <narrow_negative>:
; X86-STOCK-NEXT: pushq $-7
; X86-TUNED-NEXT: movl $4294967289, %eax
define i32 @narrow_negative() minsize optsize {
  ret i32 -7
}

; X86-LABEL: <wide>:
; X86-STOCK-NEXT: pushq $7
; X86-TUNED-NEXT: movl $7, %eax
define i64 @wide() minsize optsize {
  ret i64 7
}

; A 32-bit move would clear the upper half.
; X86-LABEL: <wide_negative>:
; X86-STOCK-NEXT: pushq $-7
; X86-TUNED-NEXT: movq $-7, %rax
define i64 @wide_negative() minsize optsize {
  ret i64 -7
}

; The flags are live here, and the move leaves them alone.
; X86-LABEL: <between_compare_and_use>:
; X86-NEXT: cmpl
; X86-STOCK-NEXT: pushq $7
; X86-STOCK-NEXT: popq %rax
; X86-TUNED-NEXT: movl $7, %eax
; X86-NEXT: cmov
define i32 @between_compare_and_use(i32 %a, i32 %b, i32 %other) minsize optsize {
  %less = icmp slt i32 %a, %b
  %result = select i1 %less, i32 %other, i32 7
  ret i32 %result
}

; X86-LABEL: <opts_out>:
; X86-NEXT: pushq $7
define i32 @opts_out() minsize optsize {
  ret i32 7
}

; X86-LABEL: <zero>:
; X86-NEXT: xorl %eax, %eax
define i32 @zero() minsize optsize {
  ret i32 0
}

; X86-LABEL: <on_the_stack>:
; X86: $7
; X86: callq
define void @on_the_stack(i64 %a) minsize optsize {
  call void @seven(i64 %a, i64 %a, i64 %a, i64 %a, i64 %a, i64 %a, i64 7)
  ret void
}

declare void @seven(i64, i64, i64, i64, i64, i64, i64)
