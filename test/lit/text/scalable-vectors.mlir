// Scalable vectors are read, verified, folded and printed. No target has them, so they are not lowered.

// RUN: split-file %s %t
// RUN: roundtrip %t/valid.mlir | oxide-filecheck %t/valid.mlir
// RUN: oxide-opt %t/valid.mlir -passes=canonicalize | oxide-filecheck %t/valid.mlir --check-prefix=FOLDED
// RUN: oxide-opt %t/refused.mlir -passes=lower-to-llvm --split-input-file --verify-diagnostics

//--- valid.mlir
// CHECK: @sizes(vector<[4]xf32>, vector<2x[4]x3xindex>, memref<2xvector<[1]x[8]xi1>>)
func.func private @sizes(vector<[4]xf32>, vector<2 x [ 4 ] x 3 x index>, memref<2xvector<[1]x[8]xi1>>)

// CHECK: arith.constant dense<3> : vector<[4]xi8>
// CHECK: arith.extsi %{{.*}} : vector<[4]xi8> to vector<[4]xi32>
// FOLDED-DAG: %[[NINE:.*]] = arith.constant dense<9> : vector<[4]xi32>
// FOLDED: %[[LESS:.*]] = arith.cmpi slt, %arg0, %[[NINE]]
// FOLDED: return %[[LESS]] : vector<[4]xi1>
func.func @below_nine(%x: vector<[4]xi32>) -> vector<[4]xi1> {
  %three = arith.constant dense<3> : vector<[4]xi8>
  %wide = arith.extsi %three : vector<[4]xi8> to vector<[4]xi32>
  %nine = arith.muli %wide, %wide : vector<[4]xi32>
  %less = arith.cmpi slt, %x, %nine : vector<[4]xi32>
  return %less : vector<[4]xi1>
}

//--- refused.mlir
func.func @cast_keeps_the_sizes(%x: vector<[4]xi8>) {
  // expected-error @+1 {{requires the same shape}}
  %y = arith.extsi %x : vector<[4]xi8> to vector<[2]xi32>
  return
}

// -----

func.func @not_in_the_llvm_dialect(%x: vector<[4]xf32>) {
  // expected-error @+1 {{operand 'lhs' is the scalable 'vector<[4]xf32>', which is not supported here}}
  %y = llvm.fadd %x, %x : vector<[4]xf32>
  return
}

// -----

// expected-error @+1 {{LLVM has no type for 'vector<2x[4]xf32>'}}
func.func private @not_lowered(vector<2x[4]xf32>)
