// RUN: oxide-opt %s --split-input-file --verify-diagnostics

// What the verifiers of arith, math and affine refuse.

func.func @f(%f: f32) {
  // expected-error @below {{must be signless-integer-like}}
  %0 = arith.addi %f, %f : f32
  return
}

// -----

func.func @f(%si: si32) {
  // expected-error @below {{must be signless-integer-like}}
  %0 = arith.muli %si, %si : si32
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @below {{must be floating-point-like}}
  %0 = math.sqrt %a : i32
  return
}

// -----

func.func @f(%a: i32, %l: i64) {
  // expected-error @below {{must have the type of 'lhs'}}
  %0 = "arith.addi"(%a, %l) : (i32, i64) -> i32
  return
}

// -----

func.func @f(%v: vector<4xi32>) {
  // expected-error @below {{must be 'vector<4xi1>'}}
  %0 = "arith.cmpi"(%v, %v) <{predicate = 0}> : (vector<4xi32>, vector<4xi32>) -> i1
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @below {{attribute 'predicate' must be one of}}
  %0 = "arith.cmpi"(%a, %a) <{predicate = 10}> : (i32, i32) -> i1
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @below {{expected 'none' or any of nsw, nuw}}
  %0 = arith.addi %a, %a overflow<wrap> : i32
  return
}

// -----

func.func @f() {
  // expected-error @below {{must be signless}}
  %0 = arith.constant 1 : si32
  return
}

// -----

func.func @f() {
  // expected-error @below {{must be 'i32'}}
  %0 = "arith.constant"() <{value = 1 : i32}> : () -> i64
  return
}

// -----

func.func @f(%v: vector<4xi32>, %mask: vector<2xi1>) {
  // expected-error @below {{same shape as the result}}
  %0 = arith.select %mask, %v, %v : vector<2xi1>, vector<4xi32>
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @below {{cast incompatible}}
  %0 = arith.extsi %a : i32 to i32
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @below {{cast incompatible}}
  %0 = arith.trunci %a : i32 to i64
  return
}

// -----

func.func @f(%h: f16) {
  // expected-error @below {{cast incompatible}}
  %0 = arith.extf %h : f16 to bf16
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @below {{cast incompatible}}
  %0 = arith.index_cast %a : i32 to i64
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @below {{cast incompatible}}
  %0 = arith.bitcast %a : i32 to f64
  return
}

// -----

func.func @f(%v: vector<4xi32>) {
  // expected-error @below {{same shape}}
  %0 = arith.extui %v : vector<4xi32> to vector<2xi64>
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @below {{fixed-width}}
  %0 = arith.sitofp %i : index to f32
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @below {{must be 'i1'}}
  %0:2 = "arith.addui_extended"(%a, %a) : (i32, i32) -> (i32, i32)
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @below {{must produce one value}}
  %0 = affine.apply affine_map<(d0) -> (d0, d0)>(%i)
  return
}

// -----

func.func @f() {
  // expected-error @below {{at least one result}}
  %0 = affine.min affine_map<() -> ()>()
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @below {{operand count}}
  %0 = "affine.max"(%i) <{map = affine_map<(d0, d1) -> (d0)>}> : (index) -> index
  return
}
