; Module = attribute:frame-pointer=all
; Target THUMB = thumbv7m-unknown-none-eabi
; Changes on THUMB = plain

; CHECK-LABEL: <plain>:
; TUNED: mov r7, sp
define i32 @plain(i32 %n) optsize {
  ret i32 %n
}

; Under `-ffixed-r7`, the register may hold a global variable.
; CHECK-LABEL: <reserves_it>:
; CHECK-NOT: r7
define i32 @reserves_it(i32 %n) optsize "target-features"="+thumb-mode,+reserve-r7" {
  ret i32 %n
}
