@total = global i32 0

define i32 @sum(i32 %count) {
entry:
  %slot = alloca i32
  store i32 0, ptr %slot
  br label %loop

loop:
  %index = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %slot
  %new = add i32 %old, %index
  store i32 %new, ptr %slot
  %next = add i32 %index, 1
  %done = icmp eq i32 %next, %count
  br i1 %done, label %exit, label %loop

exit:
  store i32 %new, ptr @total
  ret i32 %new
}
