; Module = weights:0
; Function seeded = weights:4
; Function opts_out = not:weights:0
; Target X86 = x86_64-unknown-linux-gnu
; Target THUMB = thumbv7m-unknown-none-eabi
; Target RV32 = riscv32-unknown-unknown-elf
; Target A64 = aarch64-unknown-linux-gnu
; Changes on X86 = plain seeded
; Changes on THUMB = plain seeded
; Changes on RV32 = plain seeded
; Changes on A64 = plain seeded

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

; CHECK-LABEL: <plain>:
; STOCK: finish
; STOCK: report
; TUNED: report
; TUNED: finish
define void @plain() optsize {
  call void @body()
  ret void
}

; CHECK-LABEL: <seeded>:
; STOCK: finish
; STOCK: report
; TUNED: report
; TUNED: finish
define void @seeded() optsize {
  call void @body()
  ret void
}

; CHECK-LABEL: <opts_out>:
; CHECK: finish
; CHECK: report
define void @opts_out() optsize {
  call void @body()
  ret void
}

; CHECK-LABEL: <naked>:
; CHECK: finish
; CHECK: report
define void @naked() naked noinline optsize {
  call void @body()
  ret void
}

; CHECK-LABEL: <unoptimised>:
define void @unoptimised() noinline optnone {
  call void @body()
  ret void
}

!0 = !{!"branch_weights", i32 1, i32 2000}
