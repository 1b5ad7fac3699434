// RUN: oxide-opt %s -passes=sccp --verify-analyses --allow-unregistered-dialect | oxide-filecheck %s

// The argument stays 1 because the block that would change it is never reached.
// CHECK-LABEL: func.func @optimistic
// CHECK:         %[[ONE:.*]] = arith.constant 1 : i32
// CHECK-NOT:     arith.addi
// CHECK:         return %[[ONE]]
func.func @optimistic(%c: i1) -> i32 {
  %one = arith.constant 1 : i32
  cf.br ^loop(%one : i32)
^loop(%x: i32):
  %same = arith.cmpi eq, %x, %one : i32
  cf.cond_br %same, ^latch(%x : i32), ^change
^change:
  %more = arith.addi %x, %one : i32
  cf.br ^latch(%more : i32)
^latch(%y: i32):
  cf.cond_br %c, ^loop(%y : i32), ^done
^done:
  return %y : i32
}

// CHECK-LABEL: func.func @through_regions
// CHECK-NEXT:    %[[NINE:.*]] = arith.constant 9 : i32
// CHECK-NEXT:    return %[[NINE]]
func.func @through_regions(%n: index, %a: i32) -> i32 {
  %three = arith.constant 3 : i32
  %carried = scf.for %i = %n to %n step %n iter_args(%x = %three) -> (i32) {
    %is_three = arith.cmpi eq, %x, %three : i32
    %y = scf.if %is_three -> (i32) {
      scf.yield %x : i32
    } else {
      scf.yield %a : i32
    }
    scf.yield %y : i32
  }
  %square = arith.muli %carried, %carried : i32
  return %square : i32
}

// CHECK-LABEL: llvm.func @switch
// CHECK-NEXT:    %[[SEVEN:.*]] = llvm.mlir.constant(7 : i8)
// CHECK-NOT:     llvm.switch
// CHECK:         llvm.return %[[SEVEN]]
llvm.func @switch(%a: i8) -> i8 {
  %seven = llvm.mlir.constant(7 : i8) : i8
  %selector = llvm.mlir.constant(-1 : i8) : i8
  llvm.switch %selector : i8, ^done(%a : i8) [1: ^done(%a : i8), -1: ^done(%seven : i8)]
^done(%x: i8):
  llvm.return %x : i8
}

// CHECK-LABEL: func.func @leaves_counters
// CHECK:         %[[R:.*]] = scf.for
// CHECK:         return %[[R]]
func.func @leaves_counters(%n: index) -> index {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %r = scf.for %i = %zero to %n step %one iter_args(%x = %zero) -> (index) {
    scf.yield %i : index
  }
  return %r : index
}

// CHECK-LABEL: func.func @leaves_what_an_unknown_branch_may_pass
// CHECK:       ^bb2(%[[X:.*]]: i32):
// CHECK-NEXT:    return %[[X]]
func.func @leaves_what_an_unknown_branch_may_pass() -> i32 {
  %one = arith.constant 1 : i32
  "toy.branch"(%one)[^then, ^join] : (i32) -> ()
^then:
  cf.br ^join(%one : i32)
^join(%x: i32):
  return %x : i32
}
