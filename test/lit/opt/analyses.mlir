// RUN: faulty-opt %s -passes=print-analyses 2>&1 >/dev/null | oxide-filecheck %s

// A tree is computed once for each function, until a pass does not preserve it.
// RUN: faulty-opt %s -passes=cse,print-analyses --stats 2>&1 >/dev/null \
// RUN:   | oxide-filecheck %s --check-prefix=KEPT --implicit-check-not=computed
// KEPT: 2 cse: dominator trees computed
// RUN: faulty-opt %s -passes='cse,take-first-edge{claim=nothing},print-analyses' --verify-each --stats 2>&1 >/dev/null \
// RUN:   | oxide-filecheck %s --check-prefix=LOST
// LOST: 2 print-analyses: dominator trees computed

// RUN: faulty-opt %s -passes='take-first-edge{claim=nothing},default<O2>' --verify-analyses -o %t
// RUN: not faulty-opt %s -passes=cse,take-first-edge --verify-analyses 2>&1 | oxide-filecheck %s --check-prefix=CFG
// CFG: error: 'take-first-edge' claimed to preserve the dominators and loops of '@nest', but did not
// RUN: not faulty-opt %s -passes=use-first-operand --verify-analyses 2>&1 | oxide-filecheck %s --check-prefix=LIVE
// LIVE: error: 'use-first-operand' claimed to preserve the liveness of '@nest', but did not

// CHECK:      @nest
// CHECK-NEXT: dominators [None, Some(0), Some(1), Some(2), Some(3), Some(2), None]
// CHECK-NEXT: loop at 2: depth 2, [2, 3], latches [3], exits [4, 5]
// CHECK-NEXT: loop at 1: depth 1, [1, 2, 3, 4], latches [4], exits [5]
// CHECK-NEXT: argument 0: live into [1, 2, 3, 4], out of [0, 1, 2, 3, 4]
// CHECK-NEXT: argument 1: live into [1, 2, 3, 4, 5], out of [0, 1, 2, 3, 4]
// CHECK-NEXT: argument 2: live into [1, 2, 3, 4, 5], out of [0, 1, 2, 3, 4]
// CHECK-NEXT: argument 3: live into [], out of []
func.func @nest(%c: i1, %a: i32, %b: i32, %unused: i32) -> i32 {
  cf.br ^outer
^outer:
  cf.br ^inner
^inner:
  cf.cond_br %c, ^body, ^done
^body:
  cf.cond_br %c, ^inner, ^latch
^latch:
  cf.br ^outer
^done:
  %sum = arith.addi %a, %b : i32
  return %sum : i32
^unreachable:
  cf.br ^inner
}

// CHECK-NEXT: @two_entries
// CHECK-NEXT: dominators [None, Some(0), Some(0)]
// CHECK-NEXT: argument 0: live into [], out of []
func.func @two_entries(%c: i1) {
  cf.cond_br %c, ^left, ^right
^left:
  cf.br ^right
^right:
  cf.br ^left
}
