; The phi's constant is loaded again on the way to it, but not between the comparison and its branch.
; Module = immediates:phis
; Target M0 = thumbv6m-unknown-none-eabi
; Changes on M0 = choose

declare void @take(i32)
declare i32 @give(i32)

; CHECK-LABEL: <choose>:
; STOCK: movs r4, #77
; STOCK-NOT: #77
; TUNED-COUNT-2: #77
; CHECK: cmp
; CHECK-NEXT: b{{eq|ne}}
define void @choose() minsize optsize nounwind {
entry:
  %first = call i32 @give(i32 77)
  %is_five = icmp eq i32 %first, 5
  br i1 %is_five, label %other, label %end
other:
  %second = call i32 @give(i32 %first)
  br label %end
end:
  %chosen = phi i32 [ 77, %entry ], [ %second, %other ]
  call void @take(i32 %chosen)
  ret void
}
