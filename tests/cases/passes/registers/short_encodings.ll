; Module = registers:0
; Function opts_out = not:registers:0
; Target X86 = x86_64-unknown-linux-gnu
; Target THUMB = thumbv7m-unknown-none-eabi
; Target RV32 = riscv32-unknown-unknown-elf
; Target A64 = aarch64-unknown-linux-gnu
; Changes on X86 = plain
; Changes on THUMB = plain
; Changes on RV32 = plain

declare void @work()
declare i32 @setjmp(ptr) returns_twice

; Six values live across calls. The allocator gives the short registers to those of the loop, which are named least.
define internal void @body(ptr %port) alwaysinline {
entry:
  %a = load volatile i32, ptr %port
  %busy = load volatile i32, ptr %port
  %b = load volatile i32, ptr %port
  %c = load volatile i32, ptr %port
  %d = load volatile i32, ptr %port
  br label %loop
loop:
  call void @work()
  store volatile i32 %a, ptr %port
  store volatile i32 %b, ptr %port
  store volatile i32 %c, ptr %port
  store volatile i32 %d, ptr %port
  %again = load volatile i1, ptr %port
  br i1 %again, label %loop, label %done
done:
  store volatile i32 %busy, ptr %port
  store volatile i32 %busy, ptr %port
  store volatile i32 %busy, ptr %port
  store volatile i32 %busy, ptr %port
  store volatile i32 %busy, ptr %port
  store volatile i32 %a, ptr %port
  ret void
}

; CHECK-LABEL: <plain>:
; CHECK: work
; X86: jne
; X86-STOCK-COUNT-5: movl %r1{{[2-5]}}d, (%rbx)
; X86-TUNED-COUNT-5: movl %ebp, (%rbx)
; THUMB: bne
; THUMB-STOCK-COUNT-5: str.w r{{[89]}}, [r4]
; THUMB-TUNED-COUNT-5: str r{{[5-7]}}, [r4]
; RV32: bnez
; RV32-STOCK-COUNT-5: sw s{{[2-5]}}, 0(s0)
; RV32-TUNED-COUNT-5: sw s1, 0(s0)
define void @plain(ptr %port) optsize nounwind {
  call void @body(ptr %port)
  ret void
}

; CHECK-LABEL: <opts_out>:
define void @opts_out(ptr %port) optsize nounwind {
  call void @body(ptr %port)
  ret void
}

; Assembly may name a register without saying so.
define void @has_assembly(ptr %port) optsize nounwind {
  call void asm sideeffect "", ""()
  call void @body(ptr %port)
  ret void
}

; The second return brings back registers that the allocator knows nothing of.
define void @returns_twice(ptr %port) optsize nounwind {
  call i32 @setjmp(ptr %port)
  call void @body(ptr %port)
  ret void
}

define void @in_a_section(ptr %port) optsize nounwind section ".text.in_a_section" {
  call void @body(ptr %port)
  ret void
}

define void @has_an_unknown_attribute(ptr %port) optsize nounwind "made-up" {
  call void @body(ptr %port)
  ret void
}

define void @unoptimised(ptr %port) noinline optnone nounwind {
  call void @body(ptr %port)
  ret void
}
