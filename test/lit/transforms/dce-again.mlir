// `dce` runs again once a function pass or a module pass has changed the function.
// RUN: oxide-opt %s -passes=dce,mem2reg,dce | oxide-filecheck %s --check-prefix=STORED
// RUN: oxide-opt %s -passes='func(dce,mem2reg,dce)' | oxide-filecheck %s --check-prefix=STORED
// RUN: oxide-opt %s -passes=dce,inline,dce | oxide-filecheck %s --check-prefix=PASSED

// STORED-LABEL: func.func @stored
// STORED-NEXT:    return
func.func @stored(%a: i32) {
  %slot = memref.alloca() : memref<i32>
  %square = arith.muli %a, %a : i32
  memref.store %square, %slot[] : memref<i32>
  return
}

func.func @ignore(%a: i32) {
  return
}

// PASSED-LABEL: func.func @passed
// PASSED-NEXT:    return
func.func @passed(%a: i32) {
  %square = arith.muli %a, %a : i32
  call @ignore(%square) : (i32) -> ()
  return
}
