; Module = frequencies:0
; Function opts_out = not:frequencies:0
; Target M0 = thumbv6m-unknown-none-eabi
; Target X86 = x86_64-unknown-linux-gnu
; Changes on M0 = plain
; Changes on X86 = plain

declare void @work()

; More values live across the call than there are registers. The allocator keeps those of the loop, and spills
; `busy`. With even frequencies it keeps `busy`, which has the most uses.
define internal void @body(ptr %port) alwaysinline {
entry:
  %busy = load volatile i32, ptr %port
  %a = load volatile i32, ptr %port
  %b = load volatile i32, ptr %port
  %c = load volatile i32, ptr %port
  %d = load volatile i32, ptr %port
  %e = load volatile i32, ptr %port
  br label %loop
loop:
  call void @work()
  store volatile i32 %a, ptr %port
  store volatile i32 %b, ptr %port
  store volatile i32 %c, ptr %port
  store volatile i32 %d, ptr %port
  store volatile i32 %e, ptr %port
  %again = load volatile i1, ptr %port
  br i1 %again, label %loop, label %done
done:
  store volatile i32 %busy, ptr %port
  call void @work()
  store volatile i32 %busy, ptr %port
  call void @work()
  store volatile i32 %busy, ptr %port
  call void @work()
  ret void
}

; CHECK-LABEL: <plain>:
; CHECK: {{bne|jne}}
; STOCK-NEXT: {{\[sp|\(%rsp\)}}
; TUNED-NEXT: {{str r., \[r4\]|movl %e.., \(%rbx\)}}
define void @plain(ptr %port) nounwind optsize {
  call void @body(ptr %port)
  ret void
}

; CHECK-LABEL: <opts_out>:
; CHECK: {{bne|jne}}
; CHECK-NEXT: {{\[sp|\(%rsp\)}}
define void @opts_out(ptr %port) nounwind optsize {
  call void @body(ptr %port)
  ret void
}

; CHECK-LABEL: <in_a_section>:
define void @in_a_section(ptr %port) nounwind optsize section ".text.in_a_section" {
  call void @body(ptr %port)
  ret void
}
