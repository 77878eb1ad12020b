; `large` keeps `caller` out of reach of `callee`. The first function stays first, and a special one keeps its place.
; Module = order:calls
; Target RV32 = riscv32-unknown-unknown-elf
; Target X86 = x86_64-unknown-linux-gnu

declare void @elsewhere()

; CHECK-LABEL: <entry>:
define void @entry() nounwind {
  ret void
}

; STOCK: <callee>:
; STOCK: <large>:
; STOCK: <caller>:
; X86-TUNED: <callee>:
; X86-TUNED: <large>:
; X86-TUNED: <caller>:
; RV32-TUNED: <large>:
; RV32-TUNED-DAG: <callee>:
; RV32-TUNED-DAG: <caller>:
define void @callee() noinline nounwind {
  call void @elsewhere()
  ret void
}

define void @large() nounwind {
  call void asm sideeffect ".space 4000", ""()
  ret void
}

define void @caller() nounwind {
  call void @callee()
  call void @callee()
  ret void
}

; CHECK: <sealed>:
define void @sealed() noinline optnone nounwind {
  call void @entry()
  ret void
}
