; Nothing says that the link has no more to drop, so each function keeps its section.
; Module = together:local
; Target M4 = thumbv7em-unknown-none-eabi

@table = global ptr @local

; CHECK: section .text.local:
define internal void @local(ptr %p) minsize nounwind {
  store volatile i32 0, ptr %p
  ret void
}
