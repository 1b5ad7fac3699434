// RUN: oxide-opt %s -passes=canonicalize --verify-analyses --allow-unregistered-dialect -o %t
// RUN: oxide-filecheck %s < %t
// The result is a fixed point.
// RUN: oxide-opt %t -passes=canonicalize --allow-unregistered-dialect | diff %t -

// CHECK-LABEL: func.func @identities
// CHECK-NEXT:    %[[FIVE:.*]] = arith.constant 5
// CHECK-NEXT:    %[[X:.*]] = arith.muli %arg0, %[[FIVE]]
// CHECK-NEXT:    return %[[X]], %[[FIVE]]
func.func @identities(%a: i32) -> (i32, i32) {
  %zero = arith.xori %a, %a : i32
  %five = arith.constant 5 : i32
  %again = arith.constant 5 : i32
  %wide = arith.extsi %a : i32 to i64
  %narrow = arith.trunci %wide : i64 to i32
  %same = arith.addi %zero, %narrow : i32
  %product = arith.muli %five, %same : i32
  return %product, %again : i32, i32
}

// CHECK-LABEL: func.func @any_width
// CHECK-DAG:     arith.constant 1267650600228229401496703205376 : i200
// CHECK-DAG:     arith.constant -4 : i3
// CHECK-DAG:     arith.constant dense<[-4, 3]> : vector<2xi8>
// CHECK-NOT:     arith.{{[^c]}}
// CHECK:         return
func.func @any_width() -> (i200, i3, vector<2xi8>) {
  %big = arith.constant 1125899906842624 : i200
  %square = arith.muli %big, %big : i200
  %two = arith.constant 2 : i3
  %wrapped = arith.addi %two, %two : i3
  %lanes = arith.constant dense<[-7, 7]> : vector<2xi8>
  %twos = arith.constant dense<2> : vector<2xi8>
  %floor = arith.floordivsi %lanes, %twos : vector<2xi8>
  return %square, %wrapped, %floor : i200, i3, vector<2xi8>
}

// Each format rounds by itself: 2048 + 1 is 2048 in f16.
// CHECK-LABEL: func.func @exact_floats
// CHECK-NEXT:    arith.constant 2.048000e+03 : f16
// CHECK-NEXT:    return
func.func @exact_floats() -> f16 {
  %big = arith.constant 2048.0 : f16
  %one = arith.constant 1.0 : f16
  %sum = arith.addf %big, %one : f16
  return %sum : f16
}

// CHECK-LABEL: func.func @branches_that_decide_each_other
// CHECK-NEXT:    return %arg0
func.func @branches_that_decide_each_other(%a: i32, %b: i32) -> i32 {
  %yes = arith.constant true
  %no = arith.constant false
  cf.cond_br %yes, ^first(%no : i1), ^first(%yes : i1)
^first(%x: i1):
  %not = arith.xori %x, %yes : i1
  cf.cond_br %not, ^second(%a : i32), ^second(%b : i32)
^second(%r: i32):
  return %r : i32
^never:
  %own = arith.addi %own, %own : i32
  return %own : i32
}

// CHECK-LABEL: func.func @leaves_the_undefined
// CHECK:         arith.divui
// CHECK:         arith.divsi
// CHECK:         arith.shli
// CHECK:         arith.fptosi
// CHECK:         arith.divf
// CHECK:         arith.addf %arg0
func.func @leaves_the_undefined(%x: f32) -> (i8, i8, i8, i8, f32, f32) {
  %zero = arith.constant 0 : i8
  %least = arith.constant -128 : i8
  %minus_one = arith.constant -1 : i8
  %eight = arith.constant 8 : i8
  %huge = arith.constant 300.0 : f32
  %nought = arith.constant 0.0 : f32
  %a = arith.divui %eight, %zero : i8
  %b = arith.divsi %least, %minus_one : i8
  %c = arith.shli %least, %eight : i8
  %d = arith.fptosi %huge : f32 to i8
  %nan = arith.divf %nought, %nought : f32
  %not_x_if_negative_zero = arith.addf %x, %nought : f32
  return %a, %b, %c, %d, %nan, %not_x_if_negative_zero : i8, i8, i8, i8, f32, f32
}

// CHECK-LABEL: func.func @leaves_constants_in_unknown_regions
// CHECK-NEXT:    "toy.isolated"
// CHECK-NEXT:      arith.constant 4
func.func @leaves_constants_in_unknown_regions() {
  "toy.isolated"() ({
    %two = arith.constant 2 : i32
    %four = arith.addi %two, %two : i32
    "toy.end"(%four) : (i32) -> ()
  }) : () -> ()
  return
}

// CHECK-LABEL: func.func @leaves_a_cycle_in_an_unknown_region
// CHECK-COUNT-2: arith.addi
func.func @leaves_a_cycle_in_an_unknown_region() {
  %one = arith.constant 1 : i32
  "toy.graph"() ({
    %a = arith.addi %b, %one : i32
    %b = arith.addi %a, %one : i32
    "toy.end"(%b) : (i32) -> ()
  }) : () -> ()
  return
}
