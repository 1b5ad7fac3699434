// RUN: check() { oxide-opt %s -passes=$1,dce --verify-each | oxide-filecheck %s --check-prefix=$2; }
// RUN: check prune-checks PRUNE; check join-checks JOIN; check merge-traps MERGE
// RUN: check bound-thread-indices BOUND

// BOUND-LABEL: @pair
// BOUND: tid.x range<i32, 0, 128>

// PRUNE-LABEL: @pair
// PRUNE: llvm.icmp
// PRUNE-NOT: llvm.icmp
// PRUNE: llvm.store

// JOIN-LABEL: @pair
// JOIN: llvm.icmp "ult" %{{.*}} : i32
// JOIN: llvm.cond_br %{{.*}}, ^[[FAST:bb[0-9]+]], ^[[SLOW:bb[0-9]+]]
// JOIN: ^[[FAST]]:
// JOIN-NOT: llvm.cond_br
// JOIN: llvm.return
// JOIN: ^[[SLOW]]:
// JOIN-COUNT-2: llvm.cond_br
// JOIN: "llvm.sideeffect"

// MERGE-LABEL: @pair
// MERGE: llvm.cond_br %{{.*}}, ^[[TRAP:bb[0-9]+]]{{$}}
// MERGE: llvm.cond_br %{{.*}}, ^[[TRAP]]{{$}}
// MERGE: llvm.intr.trap
// MERGE-NOT: llvm.intr.trap
// MERGE-LABEL: @leaves
llvm.func @pair(%len: i64, %out: !llvm.ptr) attributes {nvvm.kernel, nvvm.maxntid = array<i32: 128>} {
  %one = llvm.mlir.constant(1 : i64) : i64
  %tid = nvvm.read.ptx.sreg.tid.x : i32
  %i = llvm.zext %tid : i32 to i64
  %first = llvm.icmp "ult" %i, %len : i64
  llvm.cond_br %first, ^second, ^trap
^second:
  llvm.store %i, %out : i64, !llvm.ptr
  %next = llvm.add %i, %one : i64
  %second = llvm.icmp "ult" %next, %len : i64
  llvm.cond_br %second, ^done, ^other_trap
^done:
  llvm.return
^trap:
  llvm.intr.trap
  llvm.unreachable
^other_trap:
  llvm.intr.trap
  llvm.unreachable
}

// BOUND-LABEL: @leaves_an_index_that_may_wrap_and_a_barrier
// BOUND: tid.x : i32
// PRUNE-LABEL: @leaves_an_index_that_may_wrap_and_a_barrier
// PRUNE-COUNT-2: llvm.icmp "ult" %{{.*}} : i64
// JOIN-LABEL: @leaves_an_index_that_may_wrap_and_a_barrier
// JOIN: nvvm.barrier0
// JOIN-NOT: nvvm.barrier0
llvm.func @leaves_an_index_that_may_wrap_and_a_barrier(%i: i64, %len: i64, %out: !llvm.ptr) attributes {nvvm.kernel} {
  %one = llvm.mlir.constant(1 : i64) : i64
  %first = llvm.icmp "ult" %i, %len : i64
  llvm.cond_br %first, ^second, ^trap
^second:
  %next = llvm.add %i, %one : i64
  %second = llvm.icmp "ult" %next, %len : i64
  llvm.cond_br %second, ^done, ^trap
^done:
  nvvm.barrier0
  %tid = nvvm.read.ptx.sreg.tid.x : i32
  llvm.store %tid, %out : i32, !llvm.ptr
  llvm.return
^trap:
  llvm.intr.trap
  llvm.unreachable
}
