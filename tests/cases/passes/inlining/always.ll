; Function callee = inline:always
; Function weak_callee = inline:always
; Function noinline_callee = inline:always
; Function growing_callee = inline:always
; Function fixed_frame_callee = inline:always
; Function null_callee = inline:always
; Function keeps = keep-call:callee
; Function asks = inline-call:unchosen
; Target X86 = x86_64-unknown-linux-gnu
; Target THUMB = thumbv7m-unknown-none-eabi
; Target RV32 = riscv32-unknown-unknown-elf
; Target A64 = aarch64-unknown-linux-gnu
; Changes on X86 = plain asks calls_fixed_frame
; Changes on THUMB = plain asks calls_fixed_frame
; Changes on RV32 = plain asks calls_fixed_frame
; Changes on A64 = plain asks calls_fixed_frame

declare void @work(ptr)

; Too long for LLVM to inline by itself.
define internal void @body(ptr %p) alwaysinline {
  call void @work(ptr %p)
  call void @work(ptr %p)
  call void @work(ptr %p)
  call void @work(ptr %p)
  call void @work(ptr %p)
  call void @work(ptr %p)
  ret void
}

define void @callee(ptr %p) optsize {
  call void @body(ptr %p)
  ret void
}

define void @unchosen(ptr %p) optsize {
  call void @body(ptr %p)
  ret void
}

define weak void @weak_callee(ptr %p) optsize {
  call void @body(ptr %p)
  ret void
}

define void @noinline_callee(ptr %p) noinline optsize {
  call void @body(ptr %p)
  ret void
}

define void @null_callee(ptr %p) null_pointer_is_valid optsize {
  call void @body(ptr %p)
  ret void
}

define void @growing_callee(i32 %n) optsize {
  %p = alloca i8, i32 %n
  call void @body(ptr %p)
  ret void
}

define void @fixed_frame_callee(i32 %n) optsize {
  %p = alloca i8, i32 16
  call void @body(ptr %p)
  ret void
}

; CHECK-LABEL: <plain>:
; STOCK: R_{{.*}} callee
; TUNED-NOT: R_{{.*}} callee
; TUNED: R_{{.*}} work
define void @plain(ptr %p) optsize {
  call void @callee(ptr %p)
  ret void
}

; CHECK-LABEL: <asks>:
; STOCK: R_{{.*}} unchosen
; TUNED-NOT: R_{{.*}} unchosen
; TUNED: R_{{.*}} work
define void @asks(ptr %p) optsize {
  call void @unchosen(ptr %p)
  ret void
}

; CHECK-LABEL: <does_not_ask>:
; CHECK: R_{{.*}} unchosen
define void @does_not_ask(ptr %p) optsize {
  call void @unchosen(ptr %p)
  ret void
}

; The caller's choice outranks the callee's.
; CHECK-LABEL: <keeps>:
; CHECK: R_{{.*}} callee
define void @keeps(ptr %p) optsize {
  call void @callee(ptr %p)
  ret void
}

; CHECK-LABEL: <unoptimised>:
; CHECK: R_{{.*}} callee
define void @unoptimised(ptr %p) noinline optnone {
  call void @callee(ptr %p)
  ret void
}

; CHECK-LABEL: <marks_the_call>:
; CHECK: R_{{.*}} callee
define void @marks_the_call(ptr %p) optsize {
  call void @callee(ptr %p) noinline
  ret void
}

; CHECK-LABEL: <must_tail_call>:
; CHECK: R_{{.*}} callee
define void @must_tail_call(ptr %p) optsize {
  musttail call void @callee(ptr %p)
  ret void
}

; The linker may take another definition.
; CHECK-LABEL: <calls_weak>:
; CHECK: R_{{.*}} weak_callee
define void @calls_weak(ptr %p) optsize {
  call void @weak_callee(ptr %p)
  ret void
}

; CHECK-LABEL: <calls_noinline>:
; CHECK: R_{{.*}} noinline_callee
define void @calls_noinline(ptr %p) optsize {
  call void @noinline_callee(ptr %p)
  ret void
}

; Here an access at address 0 would be undefined, and in the callee it is not.
; CHECK-LABEL: <calls_null>:
; CHECK: R_{{.*}} null_callee
define void @calls_null(ptr %p) optsize {
  call void @null_callee(ptr %p)
  ret void
}

; Inlined into a loop, a dynamic alloca could grow the stack on each turn.
; CHECK-LABEL: <calls_growing>:
; CHECK: R_{{.*}} growing_callee
define void @calls_growing(i32 %n) optsize {
  call void @growing_callee(i32 %n)
  ret void
}

; CHECK-LABEL: <calls_fixed_frame>:
; STOCK: R_{{.*}} fixed_frame_callee
; TUNED-NOT: R_{{.*}} fixed_frame_callee
; TUNED: R_{{.*}} work
define void @calls_fixed_frame(i32 %n) optsize {
  call void @fixed_frame_callee(i32 %n)
  ret void
}
