// RUN: oxide-opt %s -split-input-file -verify-diagnostics -passes='expand-local-atomics,legalize-atomics{arch=sm_80}' | oxide-filecheck %s

// CHECK-LABEL: llvm.func @scopes(
// CHECK: "atom.relaxed.cta.global.add.u32 $0, [$1], $2;"
// CHECK: "atom.acquire.gpu.shared.max.s32 $0, [$1], $2;"
// CHECK: llvm.fence seq_cst
// CHECK-NEXT: "atom.acq_rel.sys.global.exch.b32 $0, [$1], $2;"
llvm.func @scopes(%global: !llvm.ptr, %shared: !llvm.ptr<3>, %n: i32) attributes {nvvm.kernel} {
  %a = llvm.atomicrmw add %global, %n syncscope("singlethread") monotonic : !llvm.ptr, i32
  %b = llvm.atomicrmw max %shared, %n syncscope("device") acquire : !llvm.ptr<3>, i32
  %c = llvm.atomicrmw xchg %global, %n seq_cst : !llvm.ptr, i32
  llvm.return
}

// CHECK-LABEL: llvm.func @one_byte(
// CHECK: llvm.load [[WORD:%.*]] atomic syncscope("block") monotonic {{.*}} -> i32
// CHECK: llvm.add %{{.*}}, %arg1 : i8
// CHECK: llvm.cmpxchg [[WORD]], {{.*}} syncscope("block") release monotonic : !llvm.ptr, i32
llvm.func @one_byte(%p: !llvm.ptr, %n: i8) {
  %old = llvm.atomicrmw add %p, %n syncscope("block") release : !llvm.ptr, i8
  llvm.return
}

// -----

// CHECK-LABEL: llvm.func @on_the_stack(
// CHECK: [[OLD:%.*]] = llvm.load volatile [[SLOT:%.*]] :
// CHECK-NEXT: [[NEW:%.*]] = llvm.xor [[OLD]], %arg1
// CHECK-NEXT: llvm.store [[NEW]], [[SLOT]]
// CHECK-NEXT: llvm.call_intrinsic "llvm.nvvm.isspacep.local"(%arg0)
// CHECK: llvm.store %{{.*}}, %arg0
// CHECK: "atom.relaxed.sys.add.u32
llvm.func @on_the_stack(%anywhere: !llvm.ptr, %n: i32) {
  %slot = llvm.alloca %n x i32 : (i32) -> !llvm.ptr
  %a = llvm.atomicrmw _xor %slot, %n monotonic : !llvm.ptr, i32
  %b = llvm.atomicrmw add %anywhere, %n monotonic : !llvm.ptr, i32
  llvm.return
}

// -----

llvm.func @too_wide(%p: !llvm.ptr, %n: i128) {
  // expected-error @+1 {{an atomic of 128 bits needs sm_90 or later, not sm_80}}
  %old = llvm.atomicrmw xchg %p, %n monotonic : !llvm.ptr, i128
  llvm.return
}

// -----

// CHECK-LABEL: llvm.func @maybe_in_a_parameter(
// CHECK: llvm.nvvm.isspacep.local
llvm.func @maybe_in_a_parameter(%p: !llvm.ptr, %n: i32) {
  %old = llvm.atomicrmw add %p, %n monotonic : !llvm.ptr, i32
  llvm.return
}
llvm.func @k(%copy: !llvm.ptr {llvm.byval = i32}, %n: i32) attributes {nvvm.kernel} {
  llvm.call @maybe_in_a_parameter(%copy, %n) : (!llvm.ptr, i32) -> ()
  llvm.return
}
