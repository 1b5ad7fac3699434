// RUN: oxide-opt %s --split-input-file --verify-diagnostics

// What the verifiers of func, cf and scf refuse.

// expected-error @below {{cannot have public visibility}}
func.func @f()

// -----

// expected-error @below {{may only have dialect attributes}}
func.func private @f(i32 {plain})

// -----

func.func @f() {
  // expected-error @below {{SymbolTable trait}}
  func.func private @inner()
  return
}

// -----

func.func private @g(i32)
func.func @f() {
  // expected-error @below {{incorrect number of operands}}
  func.call @g() : () -> ()
  return
}

// -----

func.func private @g() -> i32
func.func @f() {
  // expected-error @below {{result type mismatch}}
  %0 = func.call @g() : () -> f32
  return
}

// -----

func.func private @g(i32)
func.func @f() {
  // expected-error @below {{mismatched type}}
  %0 = func.constant @g : () -> ()
  return
}

// -----

func.func @f() {
  // expected-error @below {{does not reference a valid function}}
  %0 = func.constant @g : () -> ()
  return
}

// -----

func.func @f() {
  scf.execute_region {
    // expected-error @below {{expects parent op 'func.func'}}
    func.return
  }
  return
}

// -----

func.func @f(%c: i1) {
  // expected-error @below {{cannot all be zero}}
  cf.cond_br %c weights([0, 0]), ^next, ^next
  ^next:
  return
}

// -----

func.func @f(%c: i1) {
  // expected-error @below {{number of branch weights}}
  cf.cond_br %c weights([1]), ^next, ^next
  ^next:
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @below {{should match case value type}}
  "cf.switch"(%a)[^next, ^next] <{case_operand_segments = array<i32: 0>, case_values = dense<1> : vector<1xi8>, operandSegmentSizes = array<i32: 1, 0, 0>}> : (i32) -> ()
  ^next:
  return
}

// -----

func.func @f(%f: f32) {
  // expected-error @below {{must be a signless integer or index}}
  scf.for %x = %f to %f step %f : f32 {
  }
  return
}

// -----

func.func @f(%a: i32, %f: f32, %i: index) {
  // expected-error @below {{differ in type #0: 'f32' != 'i32'}}
  %0 = scf.for %x = %i to %i step %i iter_args(%p = %a) -> i32 {
    scf.yield %f : f32
  }
  return
}

// -----

func.func @f(%a: i32, %c: i1) {
  // expected-error @below {{different number of yielded values and results}}
  scf.if %c {
    scf.yield %a : i32
  }
  return
}

// -----

func.func @f() {
  // expected-error @below {{to end with 'scf.condition'}}
  scf.while : () -> () {
    scf.yield
  } do {
    scf.yield
  }
  return
}

// -----

func.func @f(%a: i32, %c: i1) {
  // expected-error @below {{condition's values and 'after' arguments}}
  %0 = scf.while : () -> i32 {
    scf.condition(%c) %a : i32
  } do {
    scf.yield
  }
  return
}

// -----

func.func @f() {
  // expected-error @below {{cannot have any arguments}}
  scf.execute_region {
  ^bb0(%p: i32):
    scf.yield
  }
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @below {{duplicate case value: 1}}
  scf.index_switch %i
  case 1 {
    scf.yield
  }
  case 1 {
    scf.yield
  }
  default {
  }
  return
}

// -----

func.func @f() {
  // expected-error @below {{expects parent op}}
  scf.yield
  ^next:
  return
}
