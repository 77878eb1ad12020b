; Function callee = inline:always
; Function asks_with_other_features = inline-call:callee
; Target X86 = x86_64-unknown-linux-gnu
; Changes on X86 = same

declare void @work(ptr)

define void @callee(ptr %p) optsize "target-cpu"="x86-64" "target-features"="+avx2" {
  call void @work(ptr %p)
  call void @work(ptr %p)
  call void @work(ptr %p)
  call void @work(ptr %p)
  call void @work(ptr %p)
  call void @work(ptr %p)
  ret void
}

; CHECK-LABEL: <same>:
; STOCK: R_{{.*}} callee
; TUNED-NOT: R_{{.*}} callee
; TUNED: R_{{.*}} work
define void @same(ptr %p) optsize "target-cpu"="x86-64" "target-features"="+avx2" {
  call void @callee(ptr %p)
  ret void
}

; CHECK-LABEL: <other_features>:
; CHECK: R_{{.*}} callee
define void @other_features(ptr %p) optsize "target-cpu"="x86-64" "target-features"="+sse2" {
  call void @callee(ptr %p)
  ret void
}

; CHECK-LABEL: <asks_with_other_features>:
; CHECK: R_{{.*}} callee
define void @asks_with_other_features(ptr %p) optsize "target-cpu"="x86-64" "target-features"="+sse2" {
  call void @callee(ptr %p)
  ret void
}

; CHECK-LABEL: <other_cpu>:
; CHECK: R_{{.*}} callee
define void @other_cpu(ptr %p) optsize "target-cpu"="k8" "target-features"="+avx2" {
  call void @callee(ptr %p)
  ret void
}
