// RUN: oxide-opt %s -passes=canonicalize | oxide-filecheck %s

// CHECK-DAG: #[[$COMPOSED:.*]] = affine_map<()[s0, s1] -> (s0 * 2 + s1 floordiv 4 + 2)>
// CHECK-DAG: #[[$MERGED:.*]] = affine_map<()[s0, s1] -> (s0, s1, 3)>
// CHECK-DAG: #[[$ROUNDED:.*]] = affine_map<()[s0] -> (s0 floordiv 2 * 2)>

// CHECK-LABEL: func.func @compose(
// CHECK-SAME: %[[I:.*]]: index, %[[J:.*]]: index)
// CHECK-NEXT: affine.apply #[[$COMPOSED]]()[%[[I]], %[[J]]]
// CHECK-NEXT: return
func.func @compose(%i: index, %j: index) -> index {
  %eight = arith.constant 8 : index
  %0 = affine.apply affine_map<(i, j)[n] -> (i * n + j)>(%i, %j)[%eight]
  %1 = affine.apply affine_map<(k) -> ((k + 8) floordiv 4)>(%0)
  return %1 : index
}

// CHECK-LABEL: func.func @cancel(
// CHECK-SAME: %[[I:.*]]: index)
// CHECK-NEXT: %[[THREE:.*]] = arith.constant 3 : index
// CHECK-NEXT: return %[[I]], %[[THREE]]
func.func @cancel(%i: index) -> (index, index) {
  %0 = affine.apply affine_map<(a, b) -> (a * 2 - b)>(%i, %i)
  %1 = affine.apply affine_map<(a) -> ((a * 4 - 1) mod 4)>(%i)
  return %0, %1 : index, index
}

// CHECK-LABEL: func.func @min_of_min(
// CHECK-NEXT: affine.min #[[$MERGED]]
// CHECK-NEXT: return
func.func @min_of_min(%i: index, %j: index) -> index {
  %0 = affine.min affine_map<(j) -> (3, j)>(%j)
  %1 = affine.min affine_map<(i, m) -> (i, 7, m, i)>(%i, %0)
  return %1 : index
}

// CHECK-LABEL: func.func @leaves_what_is_not_equal(
// CHECK-NEXT: affine.apply #[[$ROUNDED]]
// CHECK-NEXT: affine.max
// CHECK-NEXT: affine.min
// CHECK-NEXT: affine.apply
func.func @leaves_what_is_not_equal(%i: index) -> (index, index) {
  %rounded = affine.apply affine_map<(i) -> ((i floordiv 2) * 2)>(%i)
  %0 = affine.max affine_map<(i) -> (i, 0)>(%i)
  %1 = affine.min affine_map<(m) -> (m, 9)>(%0)
  %undefined = affine.apply affine_map<()[n] -> (n floordiv 0)>()[%1]
  return %rounded, %undefined : index, index
}
