// On tensors, linalg ops are read, verified and printed, and the lowering to loops leaves them alone.

// RUN: oxide-opt %s --split-input-file --verify-diagnostics -passes=convert-linalg-to-loops | oxide-filecheck %s

// CHECK: %[[ZEROS:.*]] = linalg.fill ins(%arg2 : f32) outs(%arg1 : tensor<?x?xf32>) -> tensor<?x?xf32>
// CHECK: linalg.matmul ins(%arg0, %arg0 : tensor<2x2xf16>, tensor<2x2xf16>) outs(%[[ZEROS]] : tensor<?x?xf32>) -> tensor<?x?xf32>
func.func @square(%a: tensor<2x2xf16>, %c: tensor<?x?xf32>, %zero: f32) -> tensor<?x?xf32> {
  %zeros = linalg.fill ins(%zero : f32) outs(%c : tensor<?x?xf32>) -> tensor<?x?xf32>
  %sum = linalg.matmul ins(%a, %a : tensor<2x2xf16>, tensor<2x2xf16>) outs(%zeros : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %sum : tensor<?x?xf32>
}

// -----

func.func @no_result(%c: tensor<2xf32>, %zero: f32) {
  // expected-error @below {{expects one result of its output's type}}
  linalg.fill ins(%zero : f32) outs(%c : tensor<2xf32>)
  return
}

// -----

func.func @mixed(%a: tensor<2x2xf32>, %c: memref<2x2xf32>) {
  // expected-error @below {{pure tensor or buffer semantics}}
  linalg.matmul ins(%a, %a : tensor<2x2xf32>, tensor<2x2xf32>) outs(%c : memref<2x2xf32>)
  return
}
