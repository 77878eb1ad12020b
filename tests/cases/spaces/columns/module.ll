@g = global i8 0
declare void @take(...)
define void @f(i32 %n, half %unused) {
  %fixed = alloca { i8, i32 }, i32 3
  %sized = alloca i8, i32 %n
  call void (...) @take(i8 -2, i128 -18446744073709551616, i128 9223372036854775808, float 0.5, ptr null, i1 undef,
                        i1 poison, <2 x i16> splat (i16 1), i64 ptrtoint (ptr @g to i64), ptr dso_local_equivalent @f)
  call void asm "nop", ""()
  call void @llvm.lifetime.start.p0(ptr %fixed)
  ret void
}
