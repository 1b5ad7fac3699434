// RUN: oxide-opt %s --split-input-file --verify-diagnostics

// expected-note @+1 {{operand defined here}}
%outside = arith.constant 1 : i32
"func.func"() <{sym_name = "isolated", function_type = () -> i32}> ({
  // expected-error @+1 {{using value defined outside the region}}
  "func.return"(%outside) : (i32) -> ()
}) : () -> ()

// -----

func.func @result_inside_its_own_region() {
  // expected-note @+1 {{operand defined here}}
  %r = scf.execute_region -> i32 {
    // expected-error @+1 {{operand #0 does not dominate this use}}
    scf.yield %r : i32
  }
  return
}

// -----

// Neither entry of the cycle dominates the other.
func.func @irreducible(%c: i1) {
  cf.cond_br %c, ^left, ^right
^left:
  // expected-note @+1 {{operand defined here}}
  %v = arith.constant true
  cf.br ^right
^right:
  // expected-error @+1 {{operand #0 does not dominate this use}}
  cf.cond_br %v, ^left, ^end
^end:
  return
}

// -----

// expected-error @+1 {{has an entry block with predecessors}}
func.func @loop_to_entry() {
^entry:
  cf.br ^entry
}

// -----

func.func @terminator_that_must_be_written(%c: i1) {
  // expected-error @+1 {{'scf.while' op has a block with no terminator}}
  scf.while : () -> () {
    scf.condition(%c)
  } do {
    // expected-note @+1 {{the block ends here}}
    %last = arith.constant 1
  }
  return
}

// -----

func.func @counts(%x: i32) {
  // expected-error @+1 {{'arith.addi' op expected 2 operands, but found 1}}
  %y = "arith.addi"(%x) : (i32) -> i32
  return
}
func.func @segments(%c: i1) {
  // expected-error @+1 {{needs an 'operandSegmentSizes' that shares its 1 operands among 3 groups}}
  "cf.cond_br"(%c)[^a, ^a] <{operandSegmentSizes = array<i32: 1, 5, -5>}> : (i1) -> ()
^a:
  return
}
func.func @property(%x: i32) {
  // expected-error @+1 {{attribute 'predicate' must be one of eq, ne}}
  %y = "arith.cmpi"(%x, %x) <{predicate = 99}> : (i32, i32) -> i1
  return
}
func.func @inferred_type(%x: i32) {
  // expected-error @+1 {{but got 'i64'}}
  %y = "arith.addi"(%x, %x) : (i32, i32) -> i64
  return
}
