; LLVM would call `memchr` for `strchr`, and `putchar` for `printf`. The program has `putchar` anyway, but `memchr` only
; in dead code.
; Module = library:as-written
; Target M0 = thumbv6m-unknown-none-eabi
; Target RV32 = riscv32-unknown-unknown-elf
; Changes on M0 = find
; Changes on RV32 = find

@letters = private constant [7 x i8] c"azAZ~!\00"
@star = private constant [2 x i8] c"*\00"

declare ptr @strchr(ptr, i32)
declare ptr @memchr(ptr, i32, i32)
declare i32 @printf(ptr, ...)
declare i32 @putchar(i32)

; CHECK-LABEL: <find>:
; STOCK: memchr
; TUNED: strchr
define ptr @find(i32 %letter) minsize optsize nounwind {
  %found = call ptr @strchr(ptr @letters, i32 %letter)
  ret ptr %found
}

; CHECK-LABEL: <print>:
; CHECK-COUNT-2: putchar
define void @print(i32 %letter) minsize optsize nounwind {
  call i32 @putchar(i32 %letter)
  call i32 (ptr, ...) @printf(ptr @star)
  ret void
}

define internal ptr @dead(ptr %text, i32 %size) {
  %found = call ptr @memchr(ptr %text, i32 1, i32 %size)
  ret ptr %found
}
