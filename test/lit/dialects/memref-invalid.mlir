// RUN: oxide-opt %s --split-input-file --verify-diagnostics

// What the verifiers of memref and linalg refuse.

func.func @f() {
  // expected-error @below {{symbol operand count}}
  %0 = memref.alloc() : memref<4xf32, strided<[?]>>
  return
}

// -----

func.func @f() {
  // expected-error @below {{power of two}}
  %0 = memref.alloca() {alignment = 3} : memref<f32>
  return
}

// -----

// expected-error @below {{AutomaticAllocationScope}}
%0 = memref.alloca() : memref<f32>

// -----

func.func @f(%f: f32, %i: index, %m: memref<4x6xf32>) {
  // expected-error @below {{incorrect number of indices}}
  memref.store %f, %m[%i] : memref<4x6xf32>
  return
}

// -----

func.func @f(%a: i32, %i: index, %n: memref<6xi32>) {
  // expected-error @below {{with kind 'addf' expects a floating-point}}
  %0 = memref.atomic_rmw addf %a, %n[%i] : (i32, memref<6xi32>) -> i32
  return
}

// -----

func.func @f(%m: memref<4x6xf32>, %z: memref<f32>) {
  // expected-error @below {{same shape}}
  memref.copy %m, %z : memref<4x6xf32> to memref<f32>
  return
}

// -----

func.func @f(%i: index, %z: memref<f32>) {
  // expected-error @below {{rank 1 or more}}
  %0 = memref.dim %z, %i : memref<f32>
  return
}

// -----

func.func @f(%s: memref<4x6xf32, strided<[8, 1]>>) {
  // expected-error @below {{cast incompatible}}
  %0 = memref.cast %s : memref<4x6xf32, strided<[8, 1]>> to memref<4x6xf32>
  return
}

// -----

func.func @f(%u: memref<*xf32>) {
  // expected-error @below {{cast incompatible}}
  %0 = memref.cast %u : memref<*xf32> to memref<*xf32>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>) {
  // expected-error @below {{cast incompatible}}
  %0 = memref.cast %m : memref<4x6xf32> to memref<4x6xf32, 1>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>) {
  // expected-error @below {{cast incompatible}}
  %0 = memref.memory_space_cast %m : memref<4x6xf32> to memref<?x6xf32, 1>
  return
}

// -----

// expected-error @below {{static shaped memref}}
memref.global @g : memref<?xf32>

// -----

// expected-error @below {{does not have the shape and elements}}
"memref.global"() <{sym_name = "g", type = memref<2xi32>, initial_value = dense<1> : tensor<3xi32>}> : () -> ()

// -----

memref.global @g : memref<3xi8>
func.func @f() {
  // expected-error @below {{does not match type}}
  %0 = memref.get_global @g : memref<2xi8>
  return
}

// -----

func.func @f() {
  // expected-error @below {{valid global memref}}
  %0 = memref.get_global @f : memref<2xi8>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>) {
  // expected-error @below {{expected 2 offsets values, got 1}}
  %0 = memref.subview %m[0] [1, 1] [1, 1] : memref<4x6xf32> to memref<1x1xf32, strided<[6, 1]>>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>) {
  // expected-error @below {{mismatch of result sizes}}
  %0 = memref.subview %m[0, 0] [2, 3] [1, 1] : memref<4x6xf32> to memref<3xf32, strided<[1]>>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>) {
  // expected-error @below {{mismatch of result layout}}
  %0 = memref.subview %m[0, 0] [2, 1] [1, 1] : memref<4x6xf32> to memref<2xf32>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>) {
  // expected-error @below {{runs out-of-bounds: 6 >= 6}}
  %0 = memref.subview %m[0, 0] [4, 3] [1, 3] : memref<4x6xf32> to memref<4x3xf32, strided<[6, 3]>>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>) {
  // expected-error @below {{non-negative}}
  %0 = memref.subview %m[0, -1] [1, 1] [1, 1] : memref<4x6xf32> to memref<1x1xf32, strided<[6, 1], offset: -1>>
  return
}

// -----

func.func @f(%tiled: memref<4xf32, affine_map<(d0) -> (d0 mod 2)>>) {
  // expected-error @below {{not strided}}
  %0 = memref.subview %tiled[0] [1] [1] : memref<4xf32, affine_map<(d0) -> (d0 mod 2)>> to memref<1xf32>
  return
}

// -----

func.func @f(%i: index, %m: memref<4x6xf32>) {
  // expected-error @below {{size = dynamic instead of 2}}
  %0 = memref.reinterpret_cast %m to offset: [0], sizes: [%i], strides: [1] : memref<4x6xf32> to memref<2xf32>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>) {
  // expected-error @below {{offset = 1 instead of 0}}
  %0 = memref.reinterpret_cast %m to offset: [1], sizes: [2], strides: [1] : memref<4x6xf32> to memref<2xf32>
  return
}

// -----

func.func @f(%i: index, %n: memref<6xi32>) {
  // expected-error @below {{a 1D memref of i8}}
  %0 = memref.view %n[%i][] : memref<6xi32> to memref<i8>
  return
}

// -----

func.func @f(%i: index, %b: memref<64xi8>) {
  // expected-error @below {{number of size operands}}
  %0 = memref.view %b[%i][] : memref<64xi8> to memref<?xf32>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>) {
  // expected-error @below {{permutation map}}
  %0 = memref.transpose %m (i, j) -> (i, i) : memref<4x6xf32> to memref<4x6xf32>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>) {
  // expected-error @below {{canonical transposed}}
  %0 = memref.transpose %m (i, j) -> (j, i) : memref<4x6xf32> to memref<6x4xf32>
  return
}

// -----

func.func @f(%n: memref<6xi32>) {
  // expected-error @below {{must equal reassociation group size (8)}}
  %0 = memref.expand_shape %n [[0, 1]] output_shape [2, 4] : memref<6xi32> into memref<2x4xi32>
  return
}

// -----

func.func @f(%i: index, %n: memref<6xi32>) {
  // expected-error @below {{if and only if}}
  %0 = memref.expand_shape %n [[0, 1]] output_shape [%i, 3] : memref<6xi32> into memref<?x3xi32>
  return
}

// -----

func.func @f(%n: memref<6xi32>) {
  // expected-error @below {{invalid output shape provided at pos 0}}
  %0 = memref.expand_shape %n [[0, 1]] output_shape [3, 3] : memref<6xi32> into memref<2x3xi32>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>) {
  // expected-error @below {{must be contiguous}}
  %0 = memref.collapse_shape %m [[1, 0]] : memref<4x6xf32> into memref<24xf32>
  return
}

// -----

func.func @f(%s: memref<4x6xf32, strided<[8, 1]>>) {
  // expected-error @below {{non-contiguous}}
  %0 = memref.collapse_shape %s [[0, 1]] : memref<4x6xf32, strided<[8, 1]>> into memref<24xf32, strided<[1]>>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>) {
  // expected-error @below {{with/from ones}}
  %0 = memref.collapse_shape %m [] : memref<4x6xf32> into memref<f32>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>) {
  // expected-error @below {{expected 6 results}}
  %0:2 = memref.extract_strided_metadata %m : memref<4x6xf32> -> memref<f32>, index
  return
}

// -----

func.func @f(%m: memref<4x6xf32>) {
  // expected-error @below {{power of 2}}
  %0 = memref.assume_alignment %m, 12 : memref<4x6xf32>
  return
}

// -----

func.func @f(%m: memref<4x6xf32>, %d: memref<?x?xf32>) {
  // expected-error @below {{to be 6, but found 4}}
  linalg.matmul ins(%m, %m : memref<4x6xf32>, memref<4x6xf32>) outs(%d : memref<?x?xf32>)
  return
}

// -----

func.func @f(%d: memref<?x?xf32>, %n: memref<6xi32>) {
  // expected-error @below {{to have rank 2}}
  linalg.matmul ins(%n, %d : memref<6xi32>, memref<?x?xf32>) outs(%d : memref<?x?xf32>)
  return
}

// -----

func.func @f(%d: memref<?x?xf32>) {
  // expected-error @below {{can only transpose input #0}}
  linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, n)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>] ins(%d, %d : memref<?x?xf32>, memref<?x?xf32>) outs(%d : memref<?x?xf32>)
  return
}

// -----

func.func @f(%a: i32, %m: memref<4x6xf32>) {
  // expected-error @below {{expected fill value type}}
  linalg.fill ins(%a : i32) outs(%m : memref<4x6xf32>)
  return
}
