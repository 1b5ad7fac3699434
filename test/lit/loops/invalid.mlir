// RUN: oxide-opt %s --split-input-file --verify-diagnostics

// Shapes that disagree, and maps that do not fit.

func.func @f(%a: memref<4xf32>, %b: memref<5xf32>) {
  // expected-error @below {{dimension #0 to be 4, but found 5}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%a : memref<4xf32>) outs(%b : memref<5xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @f(%a: memref<4xf32>, %b: memref<5xf32>) {
  // expected-error @below {{takes index 4 in dimension #0 of operand #0, whose size is 4}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (4 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%a : memref<4xf32>) outs(%b : memref<5xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @f(%a: memref<4xf32>, %b: memref<5xf32>) {
  // expected-error @below {{number of indexing_map (1)}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%a : memref<4xf32>) outs(%b : memref<5xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @f(%a: memref<4xf32>, %b: memref<5xf32>) {
  // expected-error @below {{has a loop whose size no operand gives}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (0)>, affine_map<(i) -> (1)>], iterator_types = ["parallel"]} ins(%a : memref<4xf32>) outs(%b : memref<5xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @f(%i: tensor<1x4x4x1xf32>, %k: tensor<3x3x1x1xf32>) {
  // expected-error @below {{takes index 5 in dimension #1 of operand #0}}
  %0 = linalg.conv_2d_nhwc_hwcf ins(%i, %k : tensor<1x4x4x1xf32>, tensor<3x3x1x1xf32>) outs(%i : tensor<1x4x4x1xf32>) -> tensor<1x4x4x1xf32>
  return
}

// -----

func.func @f(%t: tensor<2x2xf32>) {
  // expected-error @below {{permutation is not valid}}
  %0 = linalg.transpose ins(%t : tensor<2x2xf32>) outs(%t : tensor<2x2xf32>) permutation = [1, 1]
  return
}

// -----

func.func @f(%t: tensor<2x2xf32>, %r: tensor<2xf32>) {
  // expected-error @below {{needs distinct dimensions from 0 to 1}}
  %0 = linalg.reduce { arith.addf } ins(%t : tensor<2x2xf32>) outs(%r : tensor<2xf32>) dimensions = [2]
  return
}

// -----

func.func @f(%t: tensor<2xf32>) {
  // expected-error @below {{needs as many 'inputs' as 'outputs'}}
  %0 = linalg.reduce { arith.addf } ins(%t, %t, %t : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) outs(%t : tensor<2xf32>) dimensions = []
  return
}

// -----

func.func @f() {
  // expected-error @below {{expects a structured linalg op as its parent}}
  %0 = linalg.index 0 : index
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @below {{runs out-of-bounds}}
  %0 = tensor.extract_slice %t[2] [3] [1] : tensor<4xf32> to tensor<3xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @below {{(size mismatch)}}
  %0 = tensor.insert_slice %t into %t[0] [3] [1] : tensor<4xf32> into tensor<4xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @below {{does not match the inferred type 'tensor<8xf32>'}}
  %0 = tensor.concat dim(0) %t, %t : (tensor<4xf32>, tensor<4xf32>) -> tensor<9xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @below {{must equal reassociation group size (6)}}
  %0 = tensor.expand_shape %t [[0, 1]] output_shape [2, 3] : tensor<4xf32> into tensor<2x3xf32>
  return
}

// -----

func.func @f() {
  // expected-error @below {{incorrect number of dynamic sizes}}
  %0 = tensor.empty() : tensor<?xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>, %i: index) {
  // expected-error @below {{must equal memref rank}}
  %0 = affine.load %m[%i, %i] : memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>, %i: index) {
  // expected-error @below {{non-affine expression}}
  %0 = affine.load %m[%i * %i] : memref<4xf32>
  return
}

// -----

func.func @f() {
  // expected-error @below {{expected step to be a positive integer}}
  affine.for %i = 0 to 4 step 0 {
  }
  return
}

// -----

func.func @f() {
  // expected-error @below {{bounds, groups, steps and operands that fit}}
  affine.parallel (%i) = (0) to (4, 4) {
  }
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @below {{'gpu.container_module' attribute}}
  gpu.launch_func @m::@k blocks in (%i, %i, %i) threads in (%i, %i, %i)
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @below {{`and` reduction operation is not compatible}}
  %0 = gpu.all_reduce and %x {} : (f32) -> f32
  return
}
