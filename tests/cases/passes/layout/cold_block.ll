; Module = layout:0
; Function seeded = layout:7
; Function opts_out = not:layout:0
; Target X86 = x86_64-unknown-linux-gnu
; Target THUMB = thumbv7m-unknown-none-eabi
; Target M0 = thumbv6m-unknown-none-eabi
; Target RV32 = riscv32-unknown-unknown-elf
; Changes on X86 = plain seeded has_assembly
; Changes on THUMB = plain seeded has_assembly
; Changes on M0 = plain seeded has_assembly
; Changes on RV32 = plain seeded has_assembly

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

; CHECK-LABEL: <has_assembly>:
; STOCK: finish
; STOCK: report
; TUNED: report
; TUNED: finish
define void @has_assembly() optsize {
  call void asm sideeffect "nop", ""()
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

; CHECK-LABEL: <has_asm_goto>:
; CHECK: finish
; CHECK: report
define void @has_asm_goto() optsize {
  callbr void asm sideeffect "nop", "!i"() to label %rest [label %out]
out:
  ret void
rest:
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
