; A range on a maximum, or on a call that ends in one, does not cost the guard around it.
; RUN: run-kernel %s --kernel k --arg 'i64[3]=1800,1801,1802' | grep -x '256 256 256'
; RUN: oxide-translate --from-llvmir %s | oxide-opt -passes=drop-result-ranges,forbid-integer-inlining | oxide-filecheck %s --implicit-check-not=llvm.range

; CHECK: @declared({{.*}}no_inline
; CHECK-NOT: no_inline
; CHECK: llvm.intr.ctpop{{.*}}llvm.range
define internal range(i64 1, 256) i64 @declared(i64 noundef %n) {
  %max = call i64 @llvm.smax.i64(i64 %n, i64 1)
  ret i64 %max
}

define internal void @on_maximum(ptr %slot) {
  %n = load i64, ptr %slot, !noundef !{}
  %is_small = icmp slt i64 %n, 256
  %max = call range(i64 1, 256) i64 @llvm.smax.i64(i64 %n, i64 1)
  %result = select i1 %is_small, i64 %max, i64 256
  store i64 %result, ptr %slot
  ret void
}

define internal void @on_function(ptr %slot) {
  %n = load i64, ptr %slot, !noundef !{}
  %is_small = icmp slt i64 %n, 256
  %max = call i64 @declared(i64 %n)
  %result = select i1 %is_small, i64 %max, i64 256
  store i64 %result, ptr %slot
  ret void
}

define internal void @on_call(ptr %slot) {
  %n = load i64, ptr %slot, !noundef !{}
  %is_small = icmp slt i64 %n, 256
  %max = call range(i64 1, 256) i64 @declared(i64 %n)
  %result = select i1 %is_small, i64 %max, i64 256
  store i64 %result, ptr %slot
  ret void
}

define ptx_kernel void @k(ptr %first) {
  %second = getelementptr i64, ptr %first, i64 1
  %third = getelementptr i64, ptr %first, i64 2
  call void @on_maximum(ptr %first)
  call void @on_function(ptr %second)
  call void @on_call(ptr %third)
  %ones = call range(i64 0, 65) i64 @llvm.ctpop.i64(i64 7)
  ret void
}
