// `sparse` and `dense_resource` keep their spelling, and are the same numbers as `dense` to every pass.

// RUN: %roundtrip | oxide-filecheck %s
// RUN: oxide-run %s | grep -x 75432
// RUN: oxide-opt %s -passes=canonicalize | oxide-run - | grep -x 75432

// CHECK{LITERAL}: @scattered : memref<2x3xi32> = sparse<[[1, 2], [0, 1], [1, 2]], [2, 30, 9]>
memref.global constant @scattered : memref<2x3xi32> = sparse<[[1, 2], [0, 1], [1, 2]], [2, 30, 9]>
// CHECK: @weights : memref<2xi32> = dense_resource<layer.0>
memref.global constant @weights : memref<2xi32> = dense_resource<layer.0>

// CHECK-LABEL: @spellings
// CHECK-SAME{LITERAL}: a = sparse<> : tensor<4xf32>, b = sparse<[[1, 1]], true> : tensor<2x2xi1>,
// CHECK-SAME: c = sparse<[0, 2], (1, 2)> : tensor<3xcomplex<i8>>, d = dense_resource<"all equal"> : tensor<3xi8>
func.func private @spellings() attributes {
  a = sparse<> : tensor<4xf32>, b = sparse<1, true> : tensor<2x2xi1>,
  c = sparse<[0, 2], "0x0102"> : tensor<3xcomplex<i8>>, d = dense_resource<"all equal"> : tensor<3xi8>}

func.func @main() -> i32 {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %2 = arith.constant 2 : index
  %scattered = memref.get_global @scattered : memref<2x3xi32>
  %two = memref.load %scattered[%1, %2] : memref<2x3xi32>
  %thirty = memref.load %scattered[%0, %1] : memref<2x3xi32>
  %zero = memref.load %scattered[%1, %1] : memref<2x3xi32>
  %weights = memref.get_global @weights : memref<2xi32>
  %four_hundred = memref.load %weights[%1] : memref<2xi32>
  %sparse = arith.constant sparse<[1], [5000]> : vector<2xi32>
  %stored = arith.constant dense_resource<bias> : vector<2xi32>
  %both = arith.addi %sparse, %stored : vector<2xi32>
  %lane = arith.constant 1 : i32
  %thousands = llvm.extractelement %both[%lane : i32] : vector<2xi32>
  %a = arith.addi %two, %thirty : i32
  %b = arith.addi %zero, %four_hundred : i32
  %c = arith.addi %a, %b : i32
  %sum = arith.addi %c, %thousands : i32
  return %sum : i32
}

// CHECK:      builtin: {
// CHECK-NEXT:   "all equal": "0x01000000070707",
// CHECK-NEXT:   bias: "0x040000000000000070110100",
// CHECK-NEXT:   layer.0: "0x400000000100000090010000"
// CHECK-NEXT: }
{-#
  dialect_resources: {
    builtin: {
      layer.0: "0x400000000100000090010000",
      unused: "0x0100000000",
      bias: "0x040000000000000070110100",
      "all equal": "0x01000000070707"
    }
  },
  external_resources: {some_tool: {setting: true, other: "text"}}
#-}
