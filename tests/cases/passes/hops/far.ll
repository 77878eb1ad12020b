; Module = hops:near
; Target M4 = thumbv7em-unknown-none-eabi
; Changes on M4 = far

; The first two branches hop to the third, whose condition is the same.
; CHECK-LABEL: <far>:
; STOCK-COUNT-3: beq.w
; TUNED: beq {{.*}}
; TUNED: beq {{.*}}
; TUNED: beq.w
; TUNED-NOT: beq.w
define void @far(ptr %p) minsize nounwind {
  %v0 = load volatile i32, ptr %p
  %is0 = icmp eq i32 %v0, 1
  br i1 %is0, label %end, label %after0
after0:
  %v1 = load volatile i32, ptr %p
  %is1 = icmp eq i32 %v1, 2
  br i1 %is1, label %end, label %after1
after1:
  %v2 = load volatile i32, ptr %p
  %is2 = icmp eq i32 %v2, 3
  br i1 %is2, label %end, label %after2
after2:
  call void asm sideeffect ".space 400", ""()
  br label %end
end:
  store volatile i32 7, ptr %p
  ret void
}

; These reach their target as they are.
define void @near(ptr %p) minsize nounwind {
  %v0 = load volatile i32, ptr %p
  %is0 = icmp eq i32 %v0, 1
  br i1 %is0, label %end, label %after0
after0:
  %v1 = load volatile i32, ptr %p
  %is1 = icmp eq i32 %v1, 2
  br i1 %is1, label %end, label %after1
after1:
  store volatile i32 8, ptr %p
  br label %end
end:
  store volatile i32 7, ptr %p
  ret void
}
