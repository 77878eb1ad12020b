; Module = attribute:frame-pointer=all
; Function opts_out = not:attribute:frame-pointer=all
; Target X86 = x86_64-unknown-linux-gnu
; Target THUMB = thumbv7m-unknown-none-eabi
; Target RV32 = riscv32-unknown-unknown-elf
; Changes on X86 = plain
; Changes on THUMB = plain
; Changes on RV32 = plain

; CHECK-LABEL: <plain>:
; STOCK-NOT: {{%rbp|r7|s0}}
; X86-TUNED: movq %rsp, %rbp
; THUMB-TUNED: mov r7, sp
; RV32-TUNED: addi s0, sp, 16
define i32 @plain(i32 %n) optsize {
  ret i32 %n
}

; CHECK-LABEL: <opts_out>:
; CHECK-NOT: {{%rbp|r7|s0}}
define i32 @opts_out(i32 %n) optsize {
  ret i32 %n
}

; Assembly may count on the frame pointer's register being free.
; CHECK-LABEL: <has_assembly>:
; CHECK-NOT: {{%rbp|r7|s0}}
define i32 @has_assembly(i32 %n) optsize {
  call void asm sideeffect "nop", ""()
  ret i32 %n
}

; CHECK-LABEL: <naked>:
; CHECK-NEXT: nop
define void @naked() naked noinline {
  call void asm sideeffect "nop", ""()
  unreachable
}

; CHECK-LABEL: <unoptimised>:
; CHECK-NOT: {{%rbp|r7|s0}}
define i32 @unoptimised(i32 %n) noinline optnone {
  ret i32 %n
}
