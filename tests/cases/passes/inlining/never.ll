; Function callee = inline:never
; Function demanded = inline:never
; Function asks = inline-call:callee
; Function keeps = keep-call:unchosen
; Function keeps_demanded = keep-call:demanded
; Target X86 = x86_64-unknown-linux-gnu
; Target THUMB = thumbv7m-unknown-none-eabi
; Target RV32 = riscv32-unknown-unknown-elf
; Target A64 = aarch64-unknown-linux-gnu
; Changes on X86 = plain keeps
; Changes on THUMB = plain keeps
; Changes on RV32 = plain keeps
; Changes on A64 = plain keeps

declare void @work(ptr)

define void @callee(ptr %p) optsize {
  call void @work(ptr %p)
  ret void
}

define void @unchosen(ptr %p) optsize {
  call void @work(ptr %p)
  ret void
}

define void @demanded(ptr %p) alwaysinline {
  call void @work(ptr %p)
  ret void
}

; CHECK-LABEL: <plain>:
; STOCK: R_{{.*}} work
; TUNED: R_{{.*}} callee
define void @plain(ptr %p) optsize {
  call void @callee(ptr %p)
  ret void
}

; CHECK-LABEL: <keeps>:
; STOCK: R_{{.*}} work
; TUNED: R_{{.*}} unchosen
define void @keeps(ptr %p) optsize {
  call void @unchosen(ptr %p)
  ret void
}

; CHECK-LABEL: <does_not_keep>:
; CHECK: R_{{.*}} work
define void @does_not_keep(ptr %p) optsize {
  call void @unchosen(ptr %p)
  ret void
}

; The caller's choice outranks the callee's.
; CHECK-LABEL: <asks>:
; CHECK: R_{{.*}} work
define void @asks(ptr %p) optsize {
  call void @callee(ptr %p)
  ret void
}

; The source's word outranks both.
; CHECK-LABEL: <calls_demanded>:
; CHECK: R_{{.*}} work
define void @calls_demanded(ptr %p) optsize {
  call void @demanded(ptr %p)
  ret void
}

; CHECK-LABEL: <keeps_demanded>:
; CHECK: R_{{.*}} work
define void @keeps_demanded(ptr %p) optsize {
  call void @demanded(ptr %p)
  ret void
}

; CHECK-LABEL: <marks_the_call>:
; CHECK: R_{{.*}} work
define void @marks_the_call(ptr %p) optsize {
  call void @callee(ptr %p) alwaysinline
  ret void
}
