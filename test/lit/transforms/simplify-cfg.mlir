// RUN: oxide-opt %s -passes=simplify-cfg --verify-analyses | oxide-filecheck %s

// CHECK-LABEL: func.func @chain
// CHECK-NEXT:    %[[X:.*]] = arith.muli %arg0, %arg0
// CHECK-NEXT:    return %[[X]]
func.func @chain(%a: i32) -> i32 {
  %yes = arith.constant true
  cf.cond_br %yes, ^second(%a : i32), ^third(%a : i32)
^third(%y: i32):
  return %y : i32
^second(%x: i32):
  %square = arith.muli %x, %x : i32
  cf.br ^third(%square : i32)
}

// CHECK-LABEL: func.func @empty_diamonds
// CHECK-NEXT:    return %arg1
func.func @empty_diamonds(%c: i1, %a: i32) -> i32 {
  %zero = arith.cmpi eq, %a, %a : i32
  cf.cond_br %c, ^inner, ^right
^inner:
  cf.cond_br %zero, ^left, ^right
^left:
  cf.br ^join(%a : i32)
^right:
  cf.br ^join(%a : i32)
^join(%x: i32):
  return %x : i32
}

// CHECK-LABEL: func.func @invariant_argument
// CHECK:         cf.cond_br %arg0, ^bb1, ^bb2
// CHECK:         return %arg1
func.func @invariant_argument(%c: i1, %a: i32) -> i32 {
  cf.br ^loop(%a : i32)
^loop(%x: i32):
  cf.cond_br %c, ^loop(%x : i32), ^done
^done:
  return %x : i32
}

// CHECK-LABEL: func.func @leaves_an_endless_loop
// CHECK:       ^bb1:
// CHECK-NEXT:    cf.br ^bb1
func.func @leaves_an_endless_loop() {
  cf.br ^ping
^ping:
  cf.br ^pong
^pong:
  cf.br ^ping
}

// CHECK-LABEL: llvm.func @leaves_failed_checks_and_barriers
// CHECK-NEXT:    llvm.cond_br %arg0
// CHECK:         llvm.cond_br %arg1
// CHECK-COUNT-2: nvvm.barrier0
// CHECK:         llvm.unreachable
llvm.func @leaves_failed_checks_and_barriers(%ok: i1, %c: i1) {
  llvm.cond_br %ok, ^good, ^bad
^good:
  llvm.cond_br %c, ^left, ^right
^left:
  nvvm.barrier0
  llvm.return
^right:
  nvvm.barrier0
  llvm.return
^bad:
  llvm.unreachable
}
