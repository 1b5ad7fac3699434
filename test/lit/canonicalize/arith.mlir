// RUN: oxide-opt %s -passes=canonicalize | oxide-filecheck %s

// CHECK-LABEL: func.func @undone(
// CHECK-SAME: %[[A:.*]]: i32, %[[B:.*]]: i32)
// CHECK-NEXT: return %[[A]], %[[B]], %[[A]]
func.func @undone(%a: i32, %b: i32) -> (i32, i32, i32) {
  %sum = arith.addi %a, %b : i32
  %0 = arith.subi %sum, %b : i32
  %difference = arith.subi %a, %b : i32
  %1 = arith.subi %a, %difference : i32
  %mixed = arith.xori %b, %a : i32
  %2 = arith.xori %b, %mixed : i32
  return %0, %1, %2 : i32, i32, i32
}

// 100 + 100 wraps, so the promises no longer hold.
// CHECK-LABEL: func.func @joined_constants_lose_flags(
// CHECK-NEXT: %[[C:.*]] = arith.constant -56 : i8
// CHECK-NEXT: arith.addi %{{.*}}, %[[C]] : i8
func.func @joined_constants_lose_flags(%a: i8) -> i8 {
  %c = arith.constant 100 : i8
  %0 = arith.addi %a, %c overflow<nsw> : i8
  %1 = arith.addi %0, %c overflow<nsw> : i8
  return %1 : i8
}

// CHECK-LABEL: func.func @comparisons(
// CHECK-SAME: %[[A:.*]]: i32)
// CHECK: arith.cmpi sle, %[[A]], %
// CHECK-NEXT: return
func.func @comparisons(%a: i32) -> i1 {
  %one = arith.constant 1 : i32
  %true = arith.constant true
  %0 = arith.cmpi slt, %one, %a : i32
  %1 = arith.xori %0, %true : i1
  return %1 : i1
}

// CHECK-LABEL: func.func @casts(
// CHECK-SAME: %[[A:.*]]: i8)
// CHECK-DAG: arith.extui %[[A]] : i8 to i64
// CHECK-DAG: arith.trunci %[[A]] : i8 to i4
// CHECK-NEXT: return
func.func @casts(%a: i8) -> (i64, i4) {
  %wider = arith.extui %a : i8 to i16
  %0 = arith.extsi %wider : i16 to i64
  %1 = arith.trunci %wider : i16 to i4
  return %0, %1 : i64, i4
}

// CHECK-LABEL: func.func @leaves_casts_that_lose_bits(
// CHECK-NEXT: arith.extsi %{{.*}} : i8 to i16
// CHECK-NEXT: arith.extui %{{.*}} : i16 to i64
// CHECK-NEXT: arith.trunci %{{.*}} : i8 to i4
// CHECK-NEXT: arith.extui %{{.*}} : i4 to i8
func.func @leaves_casts_that_lose_bits(%a: i8) -> (i64, i8) {
  %wider = arith.extsi %a : i8 to i16
  %0 = arith.extui %wider : i16 to i64
  %low = arith.trunci %a : i8 to i4
  %1 = arith.extui %low : i4 to i8
  return %0, %1 : i64, i8
}

// -0.0 + 0.0 is 0.0, so only the sum with -0.0 goes.
// CHECK-LABEL: func.func @signed_zeros(
// CHECK-SAME: %[[X:.*]]: f32)
// CHECK: %[[SUM:.*]] = arith.addf %[[X]]
// CHECK-NEXT: return %[[SUM]], %[[X]]
func.func @signed_zeros(%x: f32) -> (f32, f32) {
  %plus = arith.constant 0.0 : f32
  %minus = arith.constant -0.0 : f32
  %0 = arith.addf %x, %plus : f32
  %1 = arith.addf %x, %minus : f32
  return %0, %1 : f32, f32
}

// CHECK-LABEL: func.func @constants(
// CHECK-DAG: arith.constant -2 : i70
// CHECK-DAG: arith.constant 1.500000e+00 : f16
// CHECK-NOT: math.sqrt
// CHECK: arith.truncf %{{.*}} upward
func.func @constants() -> (i70, f16, f16) {
  %ones = arith.constant -1 : i70
  %low, %high = arith.mului_extended %ones, %ones : i70
  %square = arith.constant 2.25 : f16
  %root = math.sqrt %square : f16
  %tenth = arith.constant 0.1 : f32
  %rounded = arith.truncf %tenth upward : f32 to f16
  return %high, %root, %rounded : i70, f16, f16
}

// CHECK-LABEL: func.func @only_a_true_assertion_goes(
// CHECK-NEXT: arith.constant false
// CHECK-NEXT: cf.assert %{{.*}}, "stays"
func.func @only_a_true_assertion_goes() {
  %true = arith.constant true
  %false = arith.constant false
  cf.assert %true, "goes"
  cf.assert %false, "stays"
  return
}
