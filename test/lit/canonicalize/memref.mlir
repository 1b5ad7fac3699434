// RUN: oxide-opt %s -passes=canonicalize | oxide-filecheck %s

// CHECK-LABEL: func.func @sizes(
// CHECK-SAME: %[[N:[a-z0-9]+]]: index)
// CHECK-DAG: %[[FOUR:.*]] = arith.constant 4 : index
// CHECK-DAG: %[[TWO:.*]] = arith.constant 2 : index
// CHECK-NEXT: return %[[FOUR]], %[[N]], %[[TWO]]
func.func @sizes(%m: memref<4x8xf32>, %n: index) -> (index, index, index) {
  %c0 = arith.constant 0 : index
  %unranked = memref.cast %m : memref<4x8xf32> to memref<*xf32>
  %0 = memref.dim %unranked, %c0 : memref<*xf32>
  %row = memref.subview %m[0, 0] [1, %n] [1, 1] : memref<4x8xf32> to memref<?xf32, strided<[1]>>
  %1 = memref.dim %row, %c0 : memref<?xf32, strided<[1]>>
  %2 = memref.rank %unranked : memref<*xf32>
  return %0, %1, %2 : index, index, index
}

// CHECK-LABEL: func.func @constants_go_into_types(
// CHECK: %[[M:.*]] = memref.alloc() {alignment = 64 : i64} : memref<8xf32>
// CHECK: %[[PART:.*]] = memref.subview %[[M]][2] [2] [2] : memref<8xf32> to memref<2xf32, strided<[2], offset: 2>>
// CHECK-NEXT: memref.load %[[PART]]
func.func @constants_go_into_types(%i: index) -> f32 {
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  %m = memref.alloc(%c8) {alignment = 64} : memref<?xf32>
  %part = memref.subview %m[%c2] [%c2] [%c2] : memref<?xf32> to memref<?xf32, strided<[?], offset: ?>>
  %0 = memref.load %part[%i] : memref<?xf32, strided<[?], offset: ?>>
  return %0 : f32
}

// CHECK-LABEL: func.func @views_that_change_nothing(
// CHECK-SAME: %[[M:.*]]: memref<6xf32>)
// CHECK-NEXT: return %[[M]]
func.func @views_that_change_nothing(%m: memref<6xf32>) -> memref<6xf32> {
  %0 = memref.subview %m[0] [6] [1] : memref<6xf32> to memref<6xf32>
  %1 = memref.expand_shape %0 [[0, 1]] output_shape [2, 3] : memref<6xf32> into memref<2x3xf32>
  %2 = memref.collapse_shape %1 [[0, 1]] : memref<2x3xf32> into memref<6xf32>
  %3 = memref.cast %2 : memref<6xf32> to memref<?xf32>
  %4 = memref.cast %3 : memref<?xf32> to memref<6xf32>
  memref.copy %4, %m : memref<6xf32> to memref<6xf32>
  return %4 : memref<6xf32>
}

// CHECK-LABEL: func.func @unread_buffer(
// CHECK-NEXT: return
func.func @unread_buffer(%x: f32) {
  %m = memref.alloc() : memref<f32>
  memref.store %x, %m[] : memref<f32>
  memref.dealloc %m : memref<f32>
  return
}

// The code may never run, so it must not be made invalid.
// CHECK-LABEL: func.func @leaves_constants_that_do_not_fit(
// CHECK: memref.subview %{{.*}}[%{{.*}}] [2] [1]
// CHECK: memref.alloc(%{{.*}}) : memref<?xf32>
// CHECK: memref.dim
func.func @leaves_constants_that_do_not_fit(%m: memref<4xf32>) -> (memref<2xf32, strided<[1], offset: ?>>, memref<?xf32>, index) {
  %c3 = arith.constant 3 : index
  %negative = arith.constant -1 : index
  %0 = memref.subview %m[%c3] [2] [1] : memref<4xf32> to memref<2xf32, strided<[1], offset: ?>>
  %1 = memref.alloc(%negative) : memref<?xf32>
  %2 = memref.dim %m, %c3 : memref<4xf32>
  return %0, %1, %2 : memref<2xf32, strided<[1], offset: ?>>, memref<?xf32>, index
}

// CHECK-LABEL: func.func @leaves_an_escaping_buffer_and_a_square_transpose(
// CHECK-NEXT: memref.alloc
// CHECK-NEXT: memref.cast
// CHECK-NEXT: memref.store
// CHECK-NEXT: memref.transpose
func.func @leaves_an_escaping_buffer_and_a_square_transpose(%out: memref<memref<?xf32>>, %m: memref<?x?xf32, strided<[?, ?]>>)
    -> memref<?x?xf32, strided<[?, ?]>> {
  %new = memref.alloc() : memref<2xf32>
  %vague = memref.cast %new : memref<2xf32> to memref<?xf32>
  memref.store %vague, %out[] : memref<memref<?xf32>>
  %0 = memref.transpose %m (i, j) -> (j, i) : memref<?x?xf32, strided<[?, ?]>> to memref<?x?xf32, strided<[?, ?]>>
  return %0 : memref<?x?xf32, strided<[?, ?]>>
}
