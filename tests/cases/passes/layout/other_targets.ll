; Function chosen = layout:0
; Target X86 = x86_64-unknown-linux-gnu
; Target A64 = aarch64-unknown-linux-gnu
; Target ARM = armv7-unknown-none-eabi
; Changes on X86 = chosen

declare i1 @failed()
declare void @report()
declare void @finish()

; LLVM moves the unlikely block to the end, from where it has to jump back.
define internal void @body() alwaysinline {
  %failed = call i1 @failed()
  br i1 %failed, label %unlikely, label %done, !prof !0
unlikely:
  call void @report()
  call void @report()
  br label %done
done:
  call void @finish()
  notail call void @finish()
  ret void
}

; CHECK-LABEL: <chosen>:
; X86-STOCK: finish
; X86-STOCK: report
; X86-TUNED: report
; X86-TUNED: finish
; A64: finish
; A64: report
; ARM: finish
; ARM: report
define void @chosen() optsize {
  call void @body()
  ret void
}

; CHECK-LABEL: <unchosen>:
; CHECK: finish
; CHECK: report
define void @unchosen() optsize {
  call void @body()
  ret void
}

!0 = !{!"branch_weights", i32 1, i32 2000}
