// RUN: oxide-opt %s --split-input-file --verify-diagnostics

func.func @typo(%x: i32) {
  // expected-error @+1 {{custom op 'arith.adi' is unknown; did you mean 'arith.addi'?}}
  %y = arith.adi %x, %x : i32
  return
}

// -----

func.func @typo_without_a_dialect(%x: i32) {
  %y = arith.addi %x, %x : i32
  // expected-error @+1 {{did you mean 'return'?}}
  retrun
}

// -----

func.func @missing_at_the_end_of_a_line(%x: i32) {
  // expected-error @+1 {{'arith.addi' op expected ':'}}
  %y = arith.addi %x, %x
  return
}

// -----

func.func @wrong_token_on_a_later_line(%x: i32) {
  // expected-error @+1 {{'arith.addi' op expected ':'}}
  %y = arith.addi %x, %x // A comment is not the end.

  // expected-note @+1 {{the text goes on here}}
    i32
  return
}

// -----

// expected-error @+1 {{expected an operation, but found '}'}}
func.func private @brace_too_many()
}

// -----

func.func @wrong_keyword_on_a_later_line(%x: i32) {
  %y = arith.extsi %x : i32
  // expected-error @+1 {{'arith.extsi' op expected 'to'}}
    -> i64
  return
}

// -----

func.func @split_of_affine_operands(%i: index) {
  %least = affine.min affine_map<(d)[s] -> (d, s)>(%i, %i)
  // expected-error @+1 {{has 2 dimension operands, but its map takes 1}}
  %sum = affine.apply affine_map<(d)[s] -> (d + s)>(%i, %i)
  return
}

// -----

func.func @too_much(%x: i32) {
  // expected-error @+1 {{'arith.addi' op does not take this}}
  %y = arith.addi %x, %x : i32, i32
  return
}

// -----

func.func @wrong_number_of_names(%x: i32) {
  // expected-error @+1 {{operation defines 1 results but was provided 3 to bind}}
  %a, %b:2 = arith.addi %x, %x : i32
  return
}

// -----

func.func @result_number(%x: i32) -> i32 {
  // expected-error @+1 {{reference to invalid result number}}
  return %x#1 : i32
}

// -----

func.func @value_of_a_closed_region(%c: i1) -> i32 {
  scf.if %c {
    %inner = arith.constant 1 : i32
  }
  // expected-error @+1 {{use of undeclared SSA value name '%inner'}}
  return %inner : i32
}

// -----

func.func @block_twice() {
  cf.br ^a
^a:
  return
// expected-error @+1 {{redefinition of block '^a'}}
^a:
  return
}

// -----

// expected-error @+1 {{integer constant out of range for 'si8'}}
#a = 128 : si8
// expected-error @+1 {{integer constant out of range for 'i8'}}
#b = -129 : i8
// expected-error @+1 {{add a trailing dot}}
#c = 1 : f32
// expected-error @+1 {{duplicate key 'k'}}
#d = {k, k = 1}
// expected-error @+1 {{does not match type}}
#e = dense<[1, 2, 3]> : vector<2xi8>
// expected-error @+1 {{the rows of this literal differ in shape}}
#f = dense<[[1], [2, 3]]> : tensor<2x1xi8>
// expected-error @+1 {{unknown escape}}
#g = "\q"
// expected-error @+1 {{the right operand of a division has to be either a constant or symbolic}}
#h = affine_map<(i, j) -> (i mod j)>
// expected-error @+1 {{integer bitwidth is limited to 65536 bits}}
!i = i65537
// expected-error @+1 {{a memref of rank 2 has a layout of rank 1}}
!j = memref<2x2xf32, strided<[1]>>
// expected-error @+1 {{vector types must have positive constant sizes}}
!k = vector<?xf32>
// expected-error @+1 {{only a vector can have a size in brackets}}
!l = memref<2x[4]xf32>
// expected-error @+1 {{the elements of the scalable 'vector<[2]xi8>' must all be equal}}
#m = dense<[1, 2]> : vector<[2]xi8>

// -----

// expected-error @+1 {{sparse index #1 is outside 'tensor<2x2xi8>'}}
#a = sparse<[[0, 0], [0, 2]], 1> : tensor<2x2xi8>
// expected-error @+1 {{for each a row of 2 indices}}
#b = sparse<[0, 1], [1, 2]> : tensor<2x2xi8>
// expected-error @+1 {{sparse elements of more than 64 MiB are not supported}}
#c = sparse<> : tensor<100000x100000xf32>
// expected-error @+1 {{'__elided__' has no data in this file}}
#d = dense_resource<__elided__> : tensor<2xi8>
// expected-error @+1 {{the 1 bytes of the resource 'short' do not fill 'tensor<2xi8>'}}
#e = dense_resource<short> : tensor<2xi8>
{-# dialect_resources: {builtin: {short: "0x0100000007"}} #-}

// -----

// expected-error @+1 {{'dialect_resources: toy' is not supported}}
{-# dialect_resources: {toy: {}} #-}

// -----

!a = !llvm.struct<"name", (i8)>
// expected-error @+1 {{identified type already used with a different body}}
!b = !llvm.struct<"name", (i16)>

// -----

!list = !llvm.struct<"list", (i8, struct<"list">)>
// expected-error @+1 {{a struct needs its fields, unless it is inside itself}}
!outside = !llvm.struct<"list">

// -----

// What MLIR reads and Oxide does not is named.
// expected-error @+1 {{unranked tensors are not supported}}
!b = tensor<*xf32>
// expected-error @+1 {{a tensor's encoding is not supported}}
!c = tensor<2xf32, "packed">
// expected-error @+1 {{strings as elements are not supported}}
#d = dense<["a", "b"]> : tensor<2x!llvm.ptr>
// expected-error @+1 {{elements of type '!llvm.ptr' are not supported}}
#e = dense<"a"> : tensor<2x!llvm.ptr>
// expected-error @+1 {{a type after this attribute is not supported}}
#f = "text" : i32
// expected-error @+1 {{an array of 'i24' is not supported}}
#g = array<i24: 1>

// -----

// Reading goes on after an error, and what follows from it is not reported.
func.func @several(%x: i32) -> i32 {
  // expected-error @+1 {{expected a value}}
  %a = arith.addi %x, : i32
  %b = arith.muli %a, %a : i32
  cf.br ^next
^next:
  // expected-error @+1 {{expected an attribute}}
  %c = arith.constant : i32
  return %b : i32
}
func.func @and_in_the_next_function() -> i32 {
  // expected-error @+1 {{use of undeclared SSA value name '%nothing'}}
  return %nothing : i32
}

// -----

func.func @no_second_region(%c: i1) {
  scf.while : () -> () {
    scf.condition(%c)
  // expected-error @+1 {{'scf.while' op expected 'do'}}
  }
  return
}
