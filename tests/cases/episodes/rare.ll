; One of each construct whose absence lets a pass be skipped, and that C++ does not readily give.
target triple = "x86_64-unknown-linux-gnu"

@0 = private global i32 1
@first = alias i32, ptr @0
@second = alias i32, ptr @first

define available_externally i32 @elsewhere() {
  ret i32 1
}

declare double @sqrt(double)

define double @root(double %x) {
  %root = call double @sqrt(double %x)
  ret double %root
}

; a[i + 1] depends on a[i], and c[i] on nothing, so the two can go into loops of their own.
define void @two_jobs(ptr noalias %a, ptr noalias %b, ptr noalias %c, ptr noalias %d) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add nuw nsw i64 %i, 1
  %a.here = getelementptr inbounds i32, ptr %a, i64 %i
  %b.here = getelementptr inbounds i32, ptr %b, i64 %i
  %a.value = load i32, ptr %a.here
  %b.value = load i32, ptr %b.here
  %product = mul i32 %a.value, %b.value
  %a.next = getelementptr inbounds i32, ptr %a, i64 %next
  store i32 %product, ptr %a.next
  %d.here = getelementptr inbounds i32, ptr %d, i64 %i
  %d.value = load i32, ptr %d.here
  %square = mul i32 %d.value, %d.value
  %c.here = getelementptr inbounds i32, ptr %c, i64 %i
  store i32 %square, ptr %c.here
  %done = icmp eq i64 %next, 20
  br i1 %done, label %exit, label %loop, !llvm.loop !1

exit:
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 4, !"Cross-DSO CFI", i32 1}
!1 = distinct !{!1, !2}
!2 = !{!"llvm.loop.distribute.enable", i1 true}
