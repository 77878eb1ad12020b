; Module = attribute:disable-tail-calls=true
; Function opts_out = not:attribute:disable-tail-calls=true
; Target X86 = x86_64-unknown-linux-gnu
; Target THUMB = thumbv7m-unknown-none-eabi
; Target RV32 = riscv32-unknown-unknown-elf
; Changes on X86 = plain
; Changes on THUMB = plain
; Changes on RV32 = plain

declare void @work(i32)

; CHECK-LABEL: <plain>:
; X86-STOCK-NEXT: jmp
; X86-TUNED: callq
; THUMB-STOCK-NEXT: b.w
; THUMB-TUNED: bl
; RV32-STOCK: jr t1
; RV32-TUNED: jalr ra
define void @plain(i32 %n) optsize {
  call void @work(i32 %n)
  ret void
}

; CHECK-LABEL: <opts_out>:
; CHECK-NOT: {{callq|bl |jalr}}
define void @opts_out(i32 %n) optsize {
  call void @work(i32 %n)
  ret void
}

; Without tail calls, a state machine whose states call each other would run out of stack.
; CHECK-LABEL: <ping>:
; CHECK-NOT: {{callq|bl |jalr}}
define void @ping(ptr %port) noinline optsize {
  store volatile i32 1, ptr %port
  call void @pong(ptr %port)
  ret void
}

; CHECK-LABEL: <pong>:
; CHECK-NOT: {{callq|bl |jalr}}
define void @pong(ptr %port) noinline optsize {
  store volatile i32 2, ptr %port
  call void @ping(ptr %port)
  ret void
}

; A pointer may lead back here.
; CHECK-LABEL: <indirect>:
; CHECK-NOT: {{callq|blx|jalr}}
define void @indirect(ptr %next) optsize {
  call void %next(ptr %next)
  ret void
}

; CHECK-LABEL: <must_tail_call>:
; CHECK-NOT: {{callq|bl |jalr}}
define void @must_tail_call(i32 %n) optsize {
  musttail call void @work(i32 %n)
  ret void
}
