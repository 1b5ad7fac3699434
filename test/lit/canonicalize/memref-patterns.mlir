// RUN: oxide-opt %s -canonicalize=test-convergence=true --verify-each --check-semantics | oxide-filecheck %s

// CHECK-LABEL: func.func @reshapes(
// CHECK-NEXT: memref.collapse_shape %arg0 {{\[\[0, 1, 2\]\]}}
// CHECK-NEXT: memref.expand_shape %arg0 {{\[\[0\], \[1\], \[2, 3\]\]}}
// CHECK-NEXT: return
func.func @reshapes(%m: memref<2x3x4xi64>) -> (memref<24xi64>, memref<2x3x2x2xi64>) {
  %rows = memref.collapse_shape %m [[0, 1], [2]] : memref<2x3x4xi64> into memref<6x4xi64>
  %flat = memref.collapse_shape %rows [[0, 1]] : memref<6x4xi64> into memref<24xi64>
  %split = memref.expand_shape %flat [[0, 1, 2, 3]] output_shape [2, 3, 2, 2] : memref<24xi64> into memref<2x3x2x2xi64>
  return %flat, %split : memref<24xi64>, memref<2x3x2x2xi64>
}

// CHECK-LABEL: func.func @other_factors(
// CHECK-NEXT: memref.collapse_shape
// CHECK-NEXT: memref.expand_shape
func.func @other_factors(%m: memref<2x3x4xi64>) -> memref<8x3xi64> {
  %flat = memref.collapse_shape %m [[0, 1, 2]] : memref<2x3x4xi64> into memref<24xi64>
  %split = memref.expand_shape %flat [[0, 1]] output_shape [8, 3] : memref<24xi64> into memref<8x3xi64>
  return %split : memref<8x3xi64>
}

// CHECK-LABEL: func.func @reshaped_cast(
// CHECK-NEXT: memref.collapse_shape %arg0 {{.*}} into memref<6x4xi64>
// CHECK-NEXT: memref.cast
func.func @reshaped_cast(%m: memref<2x3x4xi64>) -> memref<?x4xi64> {
  %vague = memref.cast %m : memref<2x3x4xi64> to memref<?x3x4xi64>
  %rows = memref.collapse_shape %vague [[0, 1], [2]] : memref<?x3x4xi64> into memref<?x4xi64>
  return %rows : memref<?x4xi64>
}

// CHECK-LABEL: func.func @transposes(
// CHECK-NEXT: memref.transpose %arg0 (d0, d1, d2) -> (d1, d2, d0)
// CHECK-NEXT: return
func.func @transposes(%m: memref<2x3x4xi64>) -> memref<3x4x2xi64, strided<[4, 1, 12]>> {
  %0 = memref.transpose %m (i, j, k) -> (j, i, k) : memref<2x3x4xi64> to memref<3x2x4xi64, strided<[4, 12, 1]>>
  %1 = memref.transpose %0 (i, j, k) -> (i, k, j) : memref<3x2x4xi64, strided<[4, 12, 1]>> to memref<3x4x2xi64, strided<[4, 1, 12]>>
  return %1 : memref<3x4x2xi64, strided<[4, 1, 12]>>
}

// CHECK-LABEL: func.func @all_of_it(
// CHECK-NEXT: %[[M:.*]] = memref.assume_alignment %arg0, 8
// CHECK-NEXT: return %[[M]]
func.func @all_of_it(%m: memref<?x4xi64>) -> memref<?x4xi64> {
  %aligned = memref.assume_alignment %m, 8 : memref<?x4xi64>
  %again = memref.assume_alignment %aligned, 4 : memref<?x4xi64>
  %zero = arith.constant 0 : index
  %rows = memref.dim %again, %zero : memref<?x4xi64>
  %whole = memref.subview %again[0, 0] [%rows, 4] [1, 1] : memref<?x4xi64> to memref<?x4xi64>
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %whole
    : memref<?x4xi64> -> memref<i64>, index, index, index, index, index
  %rebuilt = memref.reinterpret_cast %base to offset: [0], sizes: [%sizes#0, 4], strides: [4, 1] : memref<i64> to memref<?x4xi64>
  %there = memref.memory_space_cast %rebuilt : memref<?x4xi64> to memref<?x4xi64, 1>
  %back = memref.memory_space_cast %there : memref<?x4xi64, 1> to memref<?x4xi64>
  return %back : memref<?x4xi64>
}

// CHECK-LABEL: func.func @same_bytes(
// CHECK-NEXT: return %arg0
func.func @same_bytes(%m: memref<8xi8>) -> memref<8xi8> {
  %zero = arith.constant 0 : index
  %vague = memref.cast %m : memref<8xi8> to memref<?xi8>
  %view = memref.view %vague[%zero][] : memref<?xi8> to memref<8xi8>
  return %view : memref<8xi8>
}

// Each element is another bit, so the sum tells which were read.
// CHECK-LABEL: func.func @main(
func.func @main() -> i64 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %count = arith.constant 24 : index
  %m = memref.alloca() : memref<2x3x4xi64>
  %flat, %split = call @reshapes(%m) : (memref<2x3x4xi64>) -> (memref<24xi64>, memref<2x3x2x2xi64>)
  scf.for %i = %zero to %count step %one {
    %bit = arith.shli %one, %i : index
    %value = arith.index_cast %bit : index to i64
    memref.store %value, %flat[%i] : memref<24xi64>
  }
  %other = call @other_factors(%m) : (memref<2x3x4xi64>) -> memref<8x3xi64>
  %rows = call @reshaped_cast(%m) : (memref<2x3x4xi64>) -> memref<?x4xi64>
  %whole = call @all_of_it(%rows) : (memref<?x4xi64>) -> memref<?x4xi64>
  %turned = call @transposes(%m) : (memref<2x3x4xi64>) -> memref<3x4x2xi64, strided<[4, 1, 12]>>
  %a = memref.load %split[%one, %two, %one, %zero] : memref<2x3x2x2xi64>
  %b = memref.load %other[%two, %one] : memref<8x3xi64>
  %c = memref.load %whole[%two, %one] : memref<?x4xi64>
  %d = memref.load %turned[%one, %two, %one] : memref<3x4x2xi64, strided<[4, 1, 12]>>
  %ab = arith.addi %a, %b : i64
  %cd = arith.addi %c, %d : i64
  %sum = arith.addi %ab, %cd : i64
  %bytes = memref.alloca() : memref<8xi8>
  %view = call @same_bytes(%bytes) : (memref<8xi8>) -> memref<8xi8>
  %five = arith.constant 5 : i8
  memref.store %five, %view[%two] : memref<8xi8>
  %byte = memref.load %bytes[%two] : memref<8xi8>
  %e = arith.extui %byte : i8 to i64
  %all = arith.addi %sum, %e : i64
  return %all : i64
}
