// RUN: cube-opt %s --split-input-file --verify-diagnostics -passes=tile-to-cube,cube-to-nvvm

func.func @not_a_kernel(%a: memref<4x4xf16>, %c: memref<4x4xf32>) {
  // expected-error @below {{must be directly in a function marked 'gpu.kernel'}}
  linalg.matmul ins(%a, %a : memref<4x4xf16>, memref<4x4xf16>) outs(%c : memref<4x4xf32>)
  return
}

// -----

// One warp's fill could come after another has read the matrix.
func.func @race(%a: memref<4x4xf16>, %c: memref<4x4xf32>, %one: f16) attributes {gpu.kernel} {
  linalg.fill ins(%one : f16) outs(%a : memref<4x4xf16>)
  // expected-error @below {{the only op of its kernel that writes memory}}
  linalg.matmul ins(%a, %a : memref<4x4xf16>, memref<4x4xf16>) outs(%c : memref<4x4xf32>)
  return
}

// -----

func.func @integers(%a: memref<4x4xi8>, %c: memref<4x4xi32>) attributes {gpu.kernel} {
  // expected-error @below {{tensor cores multiply f16 by f16 into f32}}
  linalg.matmul ins(%a, %a : memref<4x4xi8>, memref<4x4xi8>) outs(%c : memref<4x4xi32>)
  return
}
