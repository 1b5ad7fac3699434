// RUN: oxide-opt %s -passes=cpu-isolate,cpu-lower-to-hooks,cpu-specialize-rows | oxide-filecheck %s

// Each row is right, whether the sum wraps in it, ends in it or lies in it whole.
// RUN: run() { run-kernel %s --kernel k --block 8 --arg i32:$1 --arg i32:$2 --arg 'i32[8]'; }
// RUN: run 0 8 | grep -x '1 1 1 1 1 1 1 1'
// RUN: run 0 5 | grep -x '1 1 1 1 1 0 0 0'
// RUN: run -3 8 | grep -x '0 0 0 1 1 1 1 1'
// RUN: run -3 -1 | grep -x '1 1 0 1 1 1 1 1'
// RUN: run 9 8 | grep -x '0 0 0 0 0 0 0 0'

// CHECK-LABEL: llvm.func @__oxide_callee(
// CHECK: [[FIRST:%.*]] = llvm.icmp "ult" %{{.*}}, %arg1
// CHECK: [[LAST:%.*]] = llvm.icmp "ult" %{{.*}}, %arg1
// CHECK: llvm.icmp "eq" [[FIRST]], [[LAST]]
// CHECK: llvm.cond_br [[FIRST]],
// CHECK: llvm.call @__oxide_leave_vectors()
llvm.func @k(%start: i32, %len: i32, %out: !llvm.ptr) attributes {nvvm.kernel} {
  %x = nvvm.read.ptx.sreg.tid.x : i32
  %i = llvm.add %start, %x : i32
  %inside = llvm.icmp "ult" %i, %len : i32
  llvm.cond_br %inside, ^store, ^done
^store:
  %one = llvm.mlir.constant(1 : i32) : i32
  %wide = llvm.zext %x : i32 to i64
  %slot = llvm.getelementptr %out[%wide] : (!llvm.ptr, i64) -> !llvm.ptr, i32
  llvm.store %one, %slot : i32, !llvm.ptr
  llvm.br ^done
^done:
  llvm.return
}
