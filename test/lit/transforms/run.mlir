// One program that gives every transform work, run after each of them alone and after all together.
// RUN: oxide-run %s | oxide-filecheck %s
// RUN: for passes in sroa mem2reg dce count-and-dce cse sccp simplify-cfg canonicalize inline 'default<O2>'; do \
// RUN:   oxide-opt %s -passes="$passes" --verify-analyses -o %t && ! oxide-opt %s | cmp -s - %t && oxide-run %t; \
// RUN: done | oxide-filecheck %s --check-prefix=EACH
// RUN: oxide-opt %s -passes='default<O2>' | not grep -E 'alloca|call'
// CHECK: {{^}}111070{{$}}
// EACH-COUNT-10: {{^}}111070{{$}}

// The steps from n to 1 in the Collatz sequence: 111 for 27.
func.func private @steps(%start: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %n = memref.alloca() : memref<i32>
  %count = memref.alloca() : memref<i32>
  memref.store %start, %n[] : memref<i32>
  memref.store %zero, %count[] : memref<i32>
  scf.while : () -> () {
    %x = memref.load %n[] : memref<i32>
    %more = arith.cmpi ne, %x, %one : i32
    scf.condition(%more)
  } do {
    %x = memref.load %n[] : memref<i32>
    %low = arith.andi %x, %one : i32
    %parity = arith.index_cast %low : i32 to index
    scf.index_switch %parity
    case 0 {
      %half = arith.shrui %x, %one : i32
      memref.store %half, %n[] : memref<i32>
      scf.yield
    }
    default {
      %triple = arith.muli %x, %three : i32
      %next = arith.addi %triple, %one : i32
      memref.store %next, %n[] : memref<i32>
    }
    scf.execute_region {
      %old = memref.load %count[] : memref<i32>
      cf.br ^add
    ^add:
      %new = arith.addi %old, %one : i32
      memref.store %new, %count[] : memref<i32>
      scf.yield
    }
    scf.yield
  }
  %result = memref.load %count[] : memref<i32>
  return %result : i32
}

// Steps a pair (a, b) to (b, a + b) in a cycle with two entries: (0, 1) gives 55 at n = 10.
func.func private @fibonacci(%n: i32, %skip: i1) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %size = llvm.mlir.constant(8 : i64) : i64
  %pair = llvm.alloca %size x i8 : (i64) -> !llvm.ptr
  %old = llvm.alloca %size x i8 : (i64) -> !llvm.ptr
  %second = llvm.getelementptr %pair[4] : (!llvm.ptr) -> !llvm.ptr, i8
  %nothing = llvm.mlir.constant(0 : i8) : i8
  "llvm.intr.memset"(%pair, %nothing, %size) <{isVolatile = false}> : (!llvm.ptr, i8, i64) -> ()
  llvm.store %one, %second : i32, !llvm.ptr
  cf.cond_br %skip, ^test(%n, %zero : i32, i32), ^step(%n, %zero : i32, i32)
^step(%left: i32, %unused: i32):
  "llvm.intr.memcpy"(%old, %pair, %size) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  %both = llvm.load %old : !llvm.ptr -> !llvm.struct<(i32, i32)>
  %a = llvm.extractvalue %both[0] : !llvm.struct<(i32, i32)>
  %b = llvm.extractvalue %both[1] : !llvm.struct<(i32, i32)>
  %sum = arith.addi %a, %b : i32
  %same = arith.addi %b, %a : i32
  %dead = arith.muli %sum, %sum : i32
  llvm.store %b, %pair : i32, !llvm.ptr
  llvm.store %same, %second : i32, !llvm.ptr
  %fewer = arith.subi %left, %one : i32
  cf.br ^test(%fewer, %unused : i32, i32)
^test(%rest: i32, %passed: i32):
  %more = arith.cmpi sgt, %rest, %zero : i32
  cf.cond_br %more, ^step(%rest, %passed : i32, i32), ^done
^done:
  %result = llvm.load %pair : !llvm.ptr -> i32
  return %result : i32
}

func.func @main() -> i32 {
  %ten = arith.constant 10 : i32
  %fifteen = arith.constant 15 : i32
  %start = arith.constant 27 : i32
  %thousand = arith.constant 1000 : i32
  %skip = arith.cmpi slt, %ten, %fifteen : i32
  %steps = call @steps(%start) : (i32) -> i32
  %number = call @fibonacci(%ten, %skip) : (i32, i1) -> i32
  %high = arith.muli %steps, %thousand : i32
  %low = arith.addi %number, %fifteen : i32
  %result = arith.addi %high, %low : i32
  return %result : i32
}
