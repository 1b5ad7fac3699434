// RUN: oxide-opt %s -passes=count-and-dce 2>%t | oxide-filecheck %s
// RUN: oxide-filecheck %s --check-prefix=COUNT --match-full-lines < %t

// COUNT: count-and-dce: @chain: 3 ops before, 1 after
// CHECK-LABEL: func.func @chain
// CHECK-NEXT:    return
func.func @chain(%a: i32) {
  %b = arith.addi %a, %a : i32
  %c = arith.muli %b, %b : i32
  return
}

func.func private @declared()

// COUNT-NEXT: count-and-dce: @leaves_stored_and_cyclic: 7 ops before, 7 after
func.func @leaves_stored_and_cyclic(%a: i32, %c: i1) {
  %slot = memref.alloca() : memref<i32>
  %square = arith.muli %a, %a : i32
  memref.store %square, %slot[] : memref<i32>
  cf.br ^loop(%a : i32)
^loop(%p: i32):
  %next = arith.addi %p, %p : i32
  cf.cond_br %c, ^loop(%next : i32), ^done
^done:
  return
}
