; The outliner's tail call overwrites t1, which a handler must preserve. Any choice at all keeps it out of handlers.
; Function opts_out = attribute:nooutline
; Target RV32 = riscv32-unknown-unknown-elf
; Changes on RV32 = opts_out

define internal void @body() alwaysinline {
  store volatile i32 1001, ptr inttoptr (i32 4096 to ptr)
  store volatile i32 1002, ptr inttoptr (i32 4100 to ptr)
  store volatile i32 1003, ptr inttoptr (i32 4104 to ptr)
  store volatile i32 1004, ptr inttoptr (i32 4108 to ptr)
  ret void
}

; CHECK-LABEL: <first>:
; CHECK: OUTLINED_FUNCTION
define void @first() minsize optsize nounwind {
  call void @body()
  ret void
}

; CHECK-LABEL: <second>:
; CHECK: OUTLINED_FUNCTION
define void @second() minsize optsize nounwind {
  call void @body()
  ret void
}

; CHECK-LABEL: <opts_out>:
; STOCK: OUTLINED_FUNCTION
; TUNED-NOT: OUTLINED_FUNCTION
define void @opts_out() minsize optsize nounwind {
  call void @body()
  ret void
}

; CHECK-LABEL: <handler>:
; TUNED-NOT: OUTLINED_FUNCTION
; TUNED: mret
define void @handler() minsize optsize nounwind "interrupt"="machine" {
  call void @body()
  ret void
}
