// An op that the custom form implies has the location that is written for its parent.
// RUN: oxide-opt %s --verify-roundtrip --print-op-generic --print-locations | oxide-filecheck %s --implicit-check-not=implied-locations.mlir

// CHECK: "arith.mulf"{{.*}} loc("model.py":2:1)
// CHECK: "linalg.yield"{{.*}} loc("model.py":2:1)
// CHECK: "arith.addi"{{.*}} loc("model.py":4:1)
// CHECK: "scf.yield"{{.*}} loc("model.py":3:1)
module {
  func.func @f(%a: memref<4x4xf32>, %b: memref<4x4xf32>, %n: index) {
    linalg.matmul ins(%a, %a : memref<4x4xf32>, memref<4x4xf32>) outs(%b : memref<4x4xf32>) loc(#late)
    scf.for %i = %n to %n step %n {
      %twice = arith.addi %i, %i : index loc("model.py":4:1)
    } loc("model.py":3:1)
    return loc("model.py":5:1)
  } loc("model.py":1:1)
} loc(unknown)
#late = loc("model.py":2:1)
