// RUN: oxide-opt %s -passes=cpu-instrument | oxide-filecheck %s

// CHECK-LABEL: llvm.func @kernel
// CHECK:      llvm.call @__oxide_access({{[^,]*}}, %arg0,
// CHECK-NEXT: llvm.load %arg0
// A thread's own slot is not watched.
// CHECK-NEXT: llvm.store
// CHECK:      llvm.call @__oxide_fence(
// CHECK-NEXT: llvm.fence
// CHECK:      llvm.call @__oxide_access({{[^,]*}}, %arg0,
// CHECK-NEXT: llvm.atomicrmw
llvm.func @kernel(%arg0: !llvm.ptr) attributes {nvvm.kernel} {
  %one = llvm.mlir.constant(1 : i32) : i32
  %slot = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  %value = llvm.load %arg0 : !llvm.ptr -> i32
  llvm.store %value, %slot : i32, !llvm.ptr
  llvm.fence syncscope("block") release
  %old = llvm.atomicrmw add %arg0, %one monotonic : !llvm.ptr, i32
  llvm.return
}
