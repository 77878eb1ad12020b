; Module = together:local
; Target RV = riscv32-unknown-unknown-elf -march=rv32imac -fno-function-sections

@table = global [2 x ptr] [ptr @leaf, ptr @local]
declare void @outside()

define internal i32 @leaf(ptr %p) minsize nounwind noinline {
  %x = load volatile i32, ptr %p
  ret i32 %x
}

; Only the call that stays within the section is direct.
; CHECK-LABEL: <local>:
; STOCK: R_RISCV_CALL_PLT leaf
; TUNED-NOT: auipc
; TUNED: jal {{.*}}
; CHECK: R_RISCV_CALL_PLT outside
define internal void @local(ptr %p) minsize nounwind {
  call i32 @leaf(ptr %p)
  call void @outside()
  store volatile i32 0, ptr %p
  ret void
}

; A linker script may place this one far away.
; CHECK-LABEL: <visible>:
; CHECK: R_RISCV_CALL_PLT leaf
define void @visible(ptr %p) minsize nounwind {
  call i32 @leaf(ptr %p)
  store volatile i32 0, ptr %p
  ret void
}

!irgym.claimed = !{!0}
!0 = !{}
