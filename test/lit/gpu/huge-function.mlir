// A function with too many branches is not optimised, and still gives its result.
// RUN: oxide-opt %s -passes='lower-to-llvm,skip-huge-functions{branches=2}' -o %t.mir 2>&1 | oxide-filecheck %s
// RUN: oxide-ptxgen %t.mir | grep 'call.*'
// RUN: run-kernel %t.mir --kernel k --arg 'i32[1]=7' | grep -x 49

// CHECK: warning: `pick` is not optimised, since it has 3 branches
// CHECK-NOT: warning
func.func private @pick(%x: i32) -> i32 {
  %square = arith.muli %x, %x : i32
  cf.switch %x : i32, [default: ^done(%x : i32), 1: ^done(%x : i32), 7: ^square, 9: ^square]
^square:
  cf.br ^done(%square : i32)
^done(%result: i32):
  return %result : i32
}

llvm.func @k(%slot: !llvm.ptr) attributes {nvvm.kernel} {
  %x = llvm.load %slot : !llvm.ptr -> i32
  %y = func.call @pick(%x) : (i32) -> i32
  llvm.store %y, %slot : i32, !llvm.ptr
  llvm.return
}
