; A sequence that ends in a call is entered by ra, and jumps on. A prologue, which has yet to save ra, is entered by t0.
; Module = outline:1
; Target RV32 = riscv32-unknown-unknown-elf
; Changes on RV32 = first second third fourth OUTLINED_FUNCTION_L0 OUTLINED_FUNCTION_L1 OUTLINED_FUNCTION_L2

declare void @four(i32, i32, i32, i32)

; CHECK-LABEL: <first>:
; TUNED-NEXT: auipc t0
; TUNED: first_hook
; TUNED-NOT: four
; TUNED: R_RISCV_CALL_PLT OUTLINED_FUNCTION_L
; TUNED: first_takes
; TUNED: auipc t1
; TUNED-NEXT: OUTLINED_FUNCTION_L
; CHECK-LABEL: <second>:
define void @first(i32 %a, i32 %b) nounwind {
  call void @first_hook()
  call void @four(i32 11, i32 12, i32 13, i32 14)
  notail call void @first_takes(i32 %a, i32 %b)
  ret void
}
declare void @first_hook()
declare void @first_takes(i32, i32)

define void @second(i32 %a, i32 %b) nounwind {
  call void @second_hook()
  call void @four(i32 11, i32 12, i32 13, i32 14)
  notail call void @second_takes(i32 %a, i32 %b)
  ret void
}
declare void @second_hook()
declare void @second_takes(i32, i32)

define void @third(i32 %a, i32 %b) nounwind {
  call void @third_hook()
  call void @four(i32 11, i32 12, i32 13, i32 14)
  notail call void @third_takes(i32 %a, i32 %b)
  ret void
}
declare void @third_hook()
declare void @third_takes(i32, i32)

define void @fourth(i32 %a, i32 %b) nounwind {
  call void @fourth_hook()
  call void @four(i32 11, i32 12, i32 13, i32 14)
  notail call void @fourth_takes(i32 %a, i32 %b)
  ret void
}
declare void @fourth_hook()
declare void @fourth_takes(i32, i32)

; TUNED-DAG: jr t0
; TUNED-DAG: R_RISCV_CALL_PLT four
