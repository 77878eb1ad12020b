; Module = attribute:no-jump-tables=true
; Function opts_out = not:attribute:no-jump-tables=true
; Target X86 = x86_64-unknown-linux-gnu
; Target THUMB = thumbv7m-unknown-none-eabi
; Changes on X86 = plain
; Changes on THUMB = plain

define internal void @body(i32 %n, ptr %port) alwaysinline {
  switch i32 %n, label %done [ i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %d ]
a:
  store volatile i8 1, ptr %port
  br label %done
b:
  store volatile i16 2, ptr %port
  br label %done
c:
  store volatile i32 3, ptr %port
  br label %done
d:
  load volatile i32, ptr %port
  br label %done
done:
  ret void
}

; CHECK-LABEL: <plain>:
; STOCK: {{jmpq \*|tbb}}
; TUNED-NOT: {{jmpq \*|tbb}}
define void @plain(i32 %n, ptr %port) optsize {
  call void @body(i32 %n, ptr %port)
  ret void
}

; CHECK-LABEL: <opts_out>:
; CHECK: {{jmpq \*|tbb}}
define void @opts_out(i32 %n, ptr %port) optsize {
  call void @body(i32 %n, ptr %port)
  ret void
}
