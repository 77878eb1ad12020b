; A literal moves with its load. A function that has not saved its link register cannot call anything.
; Module = outline:1
; Function opts_out = attribute:nooutline
; Target M0 = thumbv6m-unknown-none-eabi
; Target M4 = thumbv7em-unknown-none-eabi
; Changes on M0 = first second third OUTLINED_FUNCTION_L0
; Changes on M4 = first second third OUTLINED_FUNCTION_L0

@a = external global i32
declare void @first_hook()
declare void @second_hook()
declare void @third_hook()
declare void @opts_out_hook()

define internal void @body() alwaysinline {
  store volatile i32 305419896, ptr @a
  ret void
}

; CHECK-LABEL: <first>:
; STOCK: .word 0x12345678
; TUNED: OUTLINED_FUNCTION_L0
; TUNED-NOT: .word
; CHECK-LABEL: <second>:
define void @first(ptr %p) minsize optsize nounwind {
  call void @first_hook()
  call void @body()
  call void @first_hook()
  ret void
}

define void @second(ptr %p) minsize optsize nounwind {
  call void @second_hook()
  call void @body()
  call void @second_hook()
  ret void
}

define void @third(ptr %p) minsize optsize nounwind {
  call void @third_hook()
  call void @body()
  call void @third_hook()
  ret void
}

define void @opts_out(ptr %p) minsize optsize nounwind {
  call void @opts_out_hook()
  call void @body()
  call void @opts_out_hook()
  ret void
}

define i32 @leaf() minsize optsize nounwind {
  call void @body()
  %loaded = load volatile i32, ptr inttoptr (i32 64 to ptr)
  ret i32 %loaded
}

; TUNED-LABEL: <OUTLINED_FUNCTION_L0>:
; TUNED: bx lr
; TUNED: .word 0x12345678
