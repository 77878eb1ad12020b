; RISC-V's sinking pass would fold the second base away.
; Module = rebase:3 llc:-riscv-enable-sink-fold=0
; Function opts_out = not:rebase:3
; Function wants_more = rebase:6
; Target X86 = x86_64-unknown-linux-gnu
; Target THUMB = thumbv7m-unknown-none-eabi
; Target RV32 = riscv32-unknown-unknown-elf
; Target A64 = aarch64-unknown-linux-gnu
; Changes on X86 = plain
; Changes on THUMB = plain
; Changes on RV32 = plain

@table = external global [2000 x i8]

; Within one block, instruction selection folds a second base back into the offsets.
define internal void @body(ptr %base, i32 %value) alwaysinline {
  %at1000 = getelementptr inbounds i8, ptr %base, i32 1000
  store volatile i32 %value, ptr %at1000
  %is_zero = icmp eq i32 %value, 0
  br i1 %is_zero, label %done, label %more
more:
  %at1004 = getelementptr inbounds i8, ptr %base, i32 1004
  store volatile i32 %value, ptr %at1004
  %at1008 = getelementptr inbounds i8, ptr %base, i32 1008
  store volatile i32 %value, ptr %at1008
  br label %done
done:
  ret void
}

; The stores stay in their order.
; CHECK-LABEL: <plain>:
; X86-STOCK: movl %esi, 1000(%rdi)
; X86-TUNED: movl %esi, -124([[BASE:%r..]])
; X86-TUNED-NEXT: movl %esi, -120([[BASE]])
; THUMB-STOCK: str.w r1, [r0, #1000]
; THUMB-TUNED: str r1, [r0, #4]
; THUMB-TUNED-NEXT: str r1, [r0, #8]
; RV32-STOCK: sw a1, 1000(a0)
; RV32-TUNED: sw a1, 4([[BASE:a.]])
; RV32-TUNED-NEXT: sw a1, 8([[BASE]])
define void @plain(ptr %base, i32 %value) optsize {
  call void @body(ptr %base, i32 %value)
  ret void
}

; CHECK-LABEL: <opts_out>:
define void @opts_out(ptr %base, i32 %value) optsize {
  call void @body(ptr %base, i32 %value)
  ret void
}

define void @wants_more(ptr %base, i32 %value) optsize {
  call void @body(ptr %base, i32 %value)
  ret void
}

; These offsets are short already.
define void @near(ptr %base, i32 %value) optsize {
  store volatile i32 %value, ptr %base
  br label %loop
loop:
  %at4 = getelementptr inbounds i8, ptr %base, i32 4
  store volatile i32 %value, ptr %at4
  %at8 = getelementptr inbounds i8, ptr %base, i32 8
  store volatile i32 %value, ptr %at8
  br label %loop
}

; No one base is near all three.
define void @scattered(ptr %base, i32 %value) optsize {
  %at500 = getelementptr inbounds i8, ptr %base, i32 500
  store volatile i32 %value, ptr %at500
  br label %loop
loop:
  %at1000 = getelementptr inbounds i8, ptr %base, i32 1000
  store volatile i32 %value, ptr %at1000
  %at1500 = getelementptr inbounds i8, ptr %base, i32 1500
  store volatile i32 %value, ptr %at1500
  br label %loop
}

; The linker adds the offset to a symbol's address.
define void @in_a_global(i32 %value) optsize {
  call void @body(ptr @table, i32 %value)
  ret void
}

; An offset inside a narrow index wraps with it, so it is no part of the address's own offset.
define void @wrapping_index(ptr %base, i8 %index) optsize {
  %first = add i8 %index, 200
  %wide1 = zext i8 %first to i32
  %at1 = getelementptr inbounds i32, ptr %base, i32 %wide1
  store volatile i32 1, ptr %at1
  br label %loop
loop:
  %second = add i8 %index, 201
  %wide2 = zext i8 %second to i32
  %at2 = getelementptr inbounds i32, ptr %base, i32 %wide2
  store volatile i32 2, ptr %at2
  %third = add i8 %index, 202
  %wide3 = zext i8 %third to i32
  %at3 = getelementptr inbounds i32, ptr %base, i32 %wide3
  store volatile i32 3, ptr %at3
  br label %loop
}
