// RUN: oxide-opt %s -passes=expand-strided-metadata | oxide-filecheck %s

// CHECK-DAG: #[[$TILE:.*]] = affine_map<()[s0, s1] -> (s0 * 25000 + s1 * 12500)>
// CHECK-DAG: #[[$NESTED:.*]] = affine_map<()[s0] -> (s0 * 80 + 128)>
// CHECK-DAG: #[[$DOUBLE:.*]] = affine_map<()[s0] -> (s0 * 2)>
// CHECK-DAG: #[[$PRODUCT:.*]] = affine_map<()[s0, s1] -> (s0 * s1)>

// CHECK-LABEL: func.func @tile(
// CHECK-SAME: %[[M:.*]]: memref<300x100x250xf32>, %[[Z:.*]]: index, %[[Y:.*]]: index)
// CHECK-NEXT: %[[BASE:.*]]:8 = memref.extract_strided_metadata %[[M]]
// CHECK-NEXT: %[[OFFSET:.*]] = affine.apply #[[$TILE]]()[%[[Z]], %[[Y]]]
// CHECK-NEXT: memref.reinterpret_cast %[[BASE]]#0 to offset: [%[[OFFSET]]], sizes: [1, 50, 250], strides: [25000, 250, 1]
func.func @tile(%m: memref<300x100x250xf32>, %z: index, %y: index) -> memref<1x50x250xf32, strided<[25000, 250, 1], offset: ?>> {
  %row = affine.apply affine_map<(y) -> (50 * y)>(%y)
  %0 = memref.subview %m[%z, %row, 0] [1, 50, 250] [1, 1, 1]
    : memref<300x100x250xf32> to memref<1x50x250xf32, strided<[25000, 250, 1], offset: ?>>
  return %0 : memref<1x50x250xf32, strided<[25000, 250, 1], offset: ?>>
}

// Offsets count in the source's strides, a chain gives one view, and a dropped dimension goes.
// CHECK-LABEL: func.func @subview_of_subview(
// CHECK-NEXT: memref.extract_strided_metadata
// CHECK-NEXT: %[[OFFSET:.*]] = affine.apply #[[$NESTED]]
// CHECK-NEXT: memref.reinterpret_cast %{{.*}} to offset: [%[[OFFSET]]], sizes: [4], strides: [6]
// CHECK-NEXT: return
func.func @subview_of_subview(%m: memref<64x40xi32>, %i: index) -> memref<4xi32, strided<[6], offset: ?>> {
  %0 = memref.subview %m[3, 5] [12, 10] [2, 3] : memref<64x40xi32> to memref<12x10xi32, strided<[80, 3], offset: 125>>
  %1 = memref.subview %0[%i, 1] [1, 4] [3, 2] : memref<12x10xi32, strided<[80, 3], offset: 125>> to memref<4xi32, strided<[6], offset: ?>>
  return %1 : memref<4xi32, strided<[6], offset: ?>>
}

// CHECK-LABEL: func.func @expand_two_dynamic_sizes(
// CHECK-SAME: %[[A:[a-z0-9]+]]: index, %[[B:[a-z0-9]+]]: index)
// CHECK: %[[STRIDE:.*]] = affine.apply #[[$DOUBLE]]()[%[[B]]]
// CHECK: sizes: [%[[A]], 2, %[[B]]], strides: [%[[STRIDE]], %[[B]], 1]
func.func @expand_two_dynamic_sizes(%m: memref<?xf32>, %a: index, %b: index) -> memref<?x2x?xf32> {
  %0 = memref.expand_shape %m [[0, 1, 2]] output_shape [%a, 2, %b] : memref<?xf32> into memref<?x2x?xf32>
  return %0 : memref<?x2x?xf32>
}

// CHECK-LABEL: func.func @collapse_size_that_may_be_one(
// CHECK: %[[OLD:.*]]:6 = memref.extract_strided_metadata
// CHECK: %[[IS_ONE:.*]] = arith.cmpi eq, %[[OLD]]#3
// CHECK: %[[STRIDE:.*]] = arith.select %[[IS_ONE]], %[[OLD]]#4, %[[OLD]]#5
// CHECK: %[[SIZE:.*]] = affine.apply #[[$PRODUCT]]()[%[[OLD]]#2, %[[OLD]]#3]
// CHECK: sizes: [%[[SIZE]]], strides: [%[[STRIDE]]]
func.func @collapse_size_that_may_be_one(%m: memref<?x?xf32, strided<[?, ?]>>) -> memref<?xf32, strided<[?]>> {
  %0 = memref.collapse_shape %m [[0, 1]] : memref<?x?xf32, strided<[?, ?]>> into memref<?xf32, strided<[?]>>
  return %0 : memref<?xf32, strided<[?]>>
}

// CHECK-LABEL: func.func @metadata_of_allocation(
// CHECK-SAME: %[[N:.*]]: index)
// CHECK-NOT: extract_strided_metadata
// CHECK: %[[BASE:.*]] = memref.reinterpret_cast %{{.*}} to offset: [0], sizes: [], strides: []
// CHECK: %[[FOUR:.*]] = arith.constant 4 : index
// CHECK: return %[[BASE]], %[[FOUR]], %[[N]]
func.func @metadata_of_allocation(%n: index) -> (memref<f32>, index, index) {
  %m = memref.alloc(%n) : memref<4x?xf32>
  %vague = memref.cast %m : memref<4x?xf32> to memref<?x?xf32>
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %vague
    : memref<?x?xf32> -> memref<f32>, index, index, index, index, index
  return %base, %sizes#0, %strides#0 : memref<f32>, index, index
}

memref.global @table : memref<2x3xf32>

// CHECK-LABEL: func.func @metadata_of_global(
// CHECK-NEXT: %[[THREE:.*]] = arith.constant 3 : index
// CHECK-NEXT: return %[[THREE]]
func.func @metadata_of_global() -> index {
  %m = memref.get_global @table : memref<2x3xf32>
  %0:6 = memref.extract_strided_metadata %m : memref<2x3xf32> -> memref<f32>, index, index, index, index, index
  return %0#4 : index
}

// A view moves the aligned pointer, so nothing may be read from its source.
// CHECK-LABEL: func.func @leaves_a_view_alone(
// CHECK-NEXT: %[[VIEW:.*]] = memref.view
// CHECK-NEXT: memref.extract_aligned_pointer_as_index %[[VIEW]]
// CHECK-NEXT: memref.extract_strided_metadata %[[VIEW]]
func.func @leaves_a_view_alone(%bytes: memref<64xi8>, %shift: index) -> (index, index) {
  %view = memref.view %bytes[%shift][%shift] : memref<64xi8> to memref<?xf32>
  %address = memref.extract_aligned_pointer_as_index %view : memref<?xf32> -> index
  %0:4 = memref.extract_strided_metadata %view : memref<?xf32> -> memref<f32>, index, index, index
  return %address, %0#2 : index, index
}
