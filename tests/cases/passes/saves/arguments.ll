; Module = saves:arguments
; Target M0 = thumbv6m-unknown-none-eabi -fomit-frame-pointer
; Target M4 = thumbv7em-unknown-none-eabi -fomit-frame-pointer
; Changes on M0 = twice helper
; Changes on M4 = twice helper

declare void @outside(i32)
@hook = global ptr @hooked

; Its argument stays where it is.
; CHECK-LABEL: <twice>:
; STOCK: mov r4, r0
; TUNED-NOT: mov r4, r0
define void @twice(i32 %x) minsize nounwind {
  call void @helper(i32 %x)
  call void @helper(i32 %x)
  call void @hooked(i32 %x)
  call void @visible(i32 1)
  call void @outside(i32 0)
  ret void
}

; CHECK-LABEL: <helper>:
; TUNED-NEXT: push {r0, r1, r2, r3, r4, lr}
; TUNED: pop {r0, r1, r2, r3, r4, pc}
define internal void @helper(i32 %x) minsize nounwind noinline {
  call void @outside(i32 %x)
  call void @outside(i32 1)
  ret void
}

; Code elsewhere may call these two, or replace one.
define internal void @hooked(i32 %x) minsize nounwind noinline {
  call void @outside(i32 %x)
  call void @outside(i32 2)
  ret void
}

define void @visible(i32 %x) minsize nounwind noinline {
  call void @outside(i32 %x)
  call void @outside(i32 3)
  ret void
}
