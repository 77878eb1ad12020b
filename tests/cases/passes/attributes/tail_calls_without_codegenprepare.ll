; Module = llc-skip:codegenprepare
; Target X86 = x86_64-unknown-linux-gnu
; Changes on X86 = plain

declare i32 @work(i32)

; CHECK-LABEL: <plain>:
; STOCK-NOT: callq
; TUNED: callq
define i32 @plain(i32 %n) optsize {
  %is_zero = icmp eq i32 %n, 0
  br i1 %is_zero, label %done, label %more
more:
  %result = call i32 @work(i32 %n)
  br label %done
done:
  %value = phi i32 [ 9, %0 ], [ %result, %more ]
  ret i32 %value
}

; Without its tail call, a state machine would run out of stack.
; CHECK-LABEL: <state>:
; CHECK-NOT: callq
define i32 @state(i32 %n, ptr %next) optsize {
  %is_zero = icmp eq i32 %n, 0
  br i1 %is_zero, label %done, label %more
more:
  %result = call i32 %next(i32 %n)
  br label %done
done:
  %value = phi i32 [ 9, %0 ], [ %result, %more ]
  ret i32 %value
}
