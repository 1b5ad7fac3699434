// RUN: oxide-opt %s -passes=canonicalize | oxide-filecheck %s

// CHECK-LABEL: @size_of_a_result
// CHECK-NEXT: return %arg0
func.func @size_of_a_result(%n: index, %x: f32) -> index {
  %c0 = arith.constant 0 : index
  %empty = tensor.empty(%n) : tensor<?xf32>
  %full = linalg.fill ins(%x : f32) outs(%empty : tensor<?xf32>) -> tensor<?xf32>
  %size = tensor.dim %full, %c0 : tensor<?xf32>
  return %size : index
}

// CHECK-LABEL: @element_of_a_constant
// CHECK-NEXT: arith.constant 7 : i32
func.func @element_of_a_constant() -> i32 {
  %c5 = arith.constant 5 : index
  %at:2 = affine.delinearize_index %c5 into (2, 3) : index, index
  %table = arith.constant dense<[[2, 3, 4], [5, 6, 7]]> : tensor<2x3xi32>
  %x = tensor.extract %table[%at#0, %at#1] : tensor<2x3xi32>
  return %x : i32
}

// CHECK-LABEL: @there_and_back
// CHECK-NEXT: return %arg0
func.func @there_and_back(%t: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %flat = tensor.collapse_shape %t [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
  %back = tensor.expand_shape %flat [[0, 1]] output_shape [2, 3] : tensor<6xf32> into tensor<2x3xf32>
  %row = tensor.extract_slice %back[1, 0] [1, 3] [1, 1] : tensor<2x3xf32> to tensor<3xf32>
  %same = tensor.insert_slice %row into %back[1, 0] [1, 3] [1, 1] : tensor<3xf32> into tensor<2x3xf32>
  return %same : tensor<2x3xf32>
}

// CHECK-LABEL: @no_trips
// CHECK-NEXT: return %arg0
func.func @no_trips(%x: i32) -> i32 {
  %last = affine.for %i = 4 to 4 iter_args(%y = %x) -> i32 {
    %twice = arith.addi %y, %y : i32
    affine.yield %twice : i32
  }
  return %last : i32
}
