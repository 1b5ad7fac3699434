// RUN: cube-opt %s --split-input-file --verify-diagnostics

func.func @too_large(%a: !cube.tile<17x17xf16, lhs>, %b: !cube.tile<17x17xf16, rhs>, %c: !cube.tile<17x17xf32, acc>) {
  // expected-error @below {{a tile must be 16x16, not 17x17}}
  %0 = cube.matmul %a, %b, %c : !cube.tile<17x17xf16, lhs>, !cube.tile<17x17xf16, rhs>, !cube.tile<17x17xf32, acc>
  return
}

// -----

func.func @inner_sizes(%a: !cube.tile<16x16xf16, lhs>, %b: !cube.tile<8x16xf16, rhs>, %c: !cube.tile<16x16xf32, acc>) {
  // expected-error @below {{inner sizes disagree: 16 and 8}}
  %0 = cube.matmul %a, %b, %c : !cube.tile<16x16xf16, lhs>, !cube.tile<8x16xf16, rhs>, !cube.tile<16x16xf32, acc>
  return
}

// -----

func.func @elements(%a: !cube.tile<16x16xf16, lhs>, %b: !cube.tile<16x16xf16, rhs>, %c: !cube.tile<16x16xi32, acc>) {
  // expected-error @below {{the unit cannot multiply f16 by f16 into i32}}
  %0 = cube.matmul %a, %b, %c : !cube.tile<16x16xf16, lhs>, !cube.tile<16x16xf16, rhs>, !cube.tile<16x16xi32, acc>
  return
}

// -----

func.func @roles(%a: !cube.tile<16x16xf32, acc>) {
  // expected-error @below {{needs an lhs, an rhs and an acc}}
  %0 = cube.matmul %a, %a, %a : !cube.tile<16x16xf32, acc>, !cube.tile<16x16xf32, acc>, !cube.tile<16x16xf32, acc>
  return
}

// -----

func.func @no_registers(%m: memref<16x16xf64>, %zero: f64) {
  // expected-error @below {{the unit has no registers for f64}}
  %0 = cube.load %m pad %zero : memref<16x16xf64> -> !cube.tile<16x16xf64, lhs>
  return
}

// -----

func.func @other_element(%t: !cube.tile<16x16xf32, acc>, %m: memref<16x16xi32>) {
  // expected-error @below {{a tile of f32 does not fit 'memref<16x16xi32>'}}
  cube.store %t, %m : !cube.tile<16x16xf32, acc>, memref<16x16xi32>
  return
}

// -----

// expected-error @below {{expected ROWSxCOLUMNSxTYPE, then lhs, rhs or acc}}
func.func private @no_role(!cube.tile<16x16xf32>)

// -----

func.func @one_argument(%m: memref<?x?xf16>) {
  // expected-error @below {{has 1 block arguments, which do not fit 'row', 'column'}}
  "cube.for_tiles"(%m) ({
  ^bb0(%row: index):
    cube.end
  }) : (memref<?x?xf16>) -> ()
  return
}

// -----

func.func @other_terminator(%m: memref<?x?xf16>) {
  // expected-error @below {{must end with 'cube.end'}}
  cube.for_tiles (%row, %column) in %m : memref<?x?xf16> {
    llvm.unreachable
  }
  return
}
