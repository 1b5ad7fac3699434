// RUN: oxide-opt %s -split-input-file -verify-diagnostics -passes=expand-device-calls,mark-convergent | oxide-filecheck %s

// CHECK-LABEL: llvm.func internal @__oxide.atomic.max.u32(
// CHECK-SAME: always_inline
// CHECK: llvm.switch
// CHECK: llvm.atomicrmw umax %arg0, %arg1 syncscope("block") monotonic
// CHECK: llvm.atomicrmw umax %arg0, %arg1 seq_cst
llvm.func @__oxide.atomic.max.u32(!llvm.ptr, i32, i32, i32) -> i32

// The text is "mov.b32 $0, $1;", and the constraints are "=r,r".
llvm.func @__oxide.asm.pure.3d722c72.6d6f762e6233322024302c2024313b(!llvm.ptr, i32)

// CHECK-LABEL: llvm.func internal @__oxide.dynamic_shared.64(
// CHECK: llvm.mlir.addressof @__oxide_dynamic_shared : !llvm.ptr<3>
llvm.func @__oxide.dynamic_shared.64() -> !llvm.ptr

// CHECK-LABEL: llvm.func @k(
// CHECK: [[OUT:%.*]] = llvm.inline_asm {{.*}} "mov.b32 $0, $1;", "=r,r" %1
// CHECK-NEXT: llvm.store [[OUT]], %0
llvm.func @k(%n: i32) {
  %p = llvm.call @__oxide.dynamic_shared.64() : () -> !llvm.ptr
  %old = llvm.call @__oxide.atomic.max.u32(%p, %n, %n, %n) : (!llvm.ptr, i32, i32, i32) -> i32
  llvm.call @__oxide.asm.pure.3d722c72.6d6f762e6233322024302c2024313b(%p, %old) : (!llvm.ptr, i32) -> ()
  llvm.return
}
// CHECK: llvm.mlir.global @__oxide_dynamic_shared() {addr_space = 3 : i32, alignment = 64 : i64}

// -----

// CHECK-LABEL: llvm.func @waits(%arg0: !llvm.ptr, %arg1: !llvm.ptr {llvm.noalias, llvm.readonly}) attributes {convergent}
llvm.func @waits(%out: !llvm.ptr {llvm.noalias}, %in: !llvm.ptr {llvm.noalias, llvm.readonly}) {
  nvvm.barrier0
  llvm.return
}
// CHECK-LABEL: llvm.func @calls_it(%arg0: !llvm.ptr) attributes {convergent}
llvm.func @calls_it(%p: !llvm.ptr {llvm.noalias}) {
  llvm.call @waits(%p, %p) : (!llvm.ptr, !llvm.ptr) -> ()
  llvm.return
}
// CHECK-LABEL: llvm.func @relaxed_does_not_synchronise(%arg0: !llvm.ptr {llvm.noalias}, %arg1: i32) {
llvm.func @relaxed_does_not_synchronise(%p: !llvm.ptr {llvm.noalias}, %n: i32) {
  %old = llvm.atomicrmw add %p, %n monotonic : !llvm.ptr, i32
  llvm.return
}

// -----

llvm.func @__oxide.atomic.add.u32(!llvm.ptr) -> i32
llvm.func @wrong_type(%p: !llvm.ptr) {
  // expected-error @+1 {{`__oxide.atomic.add.u32` is no device function}}
  %old = llvm.call @__oxide.atomic.add.u32(%p) : (!llvm.ptr) -> i32
  llvm.return
}
