// The passes on checks that run after LLVM's optimiser.
// RUN: check() { oxide-opt %s -passes=$1 --verify-each | oxide-filecheck %s --check-prefix=$2; }
// RUN: check batch-checks BATCH; check merge-branches MERGE; check inline-early-traps EARLY

// BATCH-LABEL: @gather
// BATCH: llvm.load
// BATCH-NOT: llvm.cond_br
// BATCH: llvm.load
// BATCH: llvm.cond_br
// BATCH-NOT: llvm.cond_br
// A load may not move above its own check, so only `batch-checks` joins these two.
// MERGE-LABEL: @gather
// MERGE-COUNT-2: llvm.cond_br
llvm.func @gather(%p: !llvm.ptr, %len: i32) {
  %i = llvm.load %p : !llvm.ptr -> i32
  %i_fits = llvm.icmp "ult" %i, %len : i32
  llvm.cond_br %i_fits, ^second, ^trap
^second:
  %q = llvm.getelementptr %p[1] : (!llvm.ptr) -> !llvm.ptr, i32
  %j = llvm.load %q : !llvm.ptr -> i32
  %j_fits = llvm.icmp "ult" %j, %len : i32
  llvm.cond_br %j_fits, ^done, ^trap
^done:
  llvm.return
^trap:
  llvm.intr.trap
  llvm.unreachable
}

// BATCH-LABEL: @no_load_moves_above_a_store
// BATCH-COUNT-2: llvm.cond_br
llvm.func @no_load_moves_above_a_store(%p: !llvm.ptr, %other: !llvm.ptr, %len: i32) {
  %i = llvm.load %p : !llvm.ptr -> i32
  %i_fits = llvm.icmp "ult" %i, %len : i32
  llvm.cond_br %i_fits, ^second, ^trap
^second:
  llvm.store %len, %other : i32, !llvm.ptr
  %q = llvm.getelementptr %p[1] : (!llvm.ptr) -> !llvm.ptr, i32
  %j = llvm.load %q : !llvm.ptr -> i32
  %j_fits = llvm.icmp "ult" %j, %len : i32
  llvm.cond_br %j_fits, ^done, ^trap
^done:
  llvm.return
^trap:
  llvm.intr.trap
  llvm.unreachable
}

// MERGE-LABEL: @two_tests
// MERGE: [[BOTH:%.*]] = llvm.select
// MERGE: llvm.cond_br [[BOTH]]
// MERGE-NOT: llvm.cond_br
// MERGE: llvm.store
// EARLY-LABEL: @two_tests
// EARLY: llvm.inline_asm has_side_effects "trap;"
// EARLY-NEXT: llvm.br
// EARLY-NOT: llvm.unreachable
llvm.func @two_tests(%p: !llvm.ptr, %x: i32, %y: i32, %n: i32) attributes {nvvm.kernel} {
  %x_fits = llvm.icmp "ult" %x, %n : i32
  llvm.cond_br %x_fits, ^second, ^trap
^second:
  %y_is_out = llvm.icmp "uge" %y, %n : i32
  llvm.cond_br %y_is_out, ^trap, ^loop
^loop:
  llvm.store volatile %x, %p : i32, !llvm.ptr
  llvm.br ^loop
^trap:
  llvm.intr.trap
  llvm.unreachable
}
