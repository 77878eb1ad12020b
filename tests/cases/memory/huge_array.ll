; passes: attributor
; The attributor keeps a record for each element of the array.
declare void @fill(ptr captures(none)) nosync nounwind nofree willreturn memory(argmem: write)
define internal i32 @get(ptr %p, i64 %i) noinline {
  %q = getelementptr i32, ptr %p, i64 %i
  %v = load i32, ptr %q
  ret i32 %v
}
define i32 @f(i64 %i) {
  %a = alloca [200000000 x i32]
  call void @fill(ptr %a)
  %v = call i32 @get(ptr %a, i64 %i)
  ret i32 %v
}
