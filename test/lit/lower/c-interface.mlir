// RUN: oxide-opt %s -passes=lower-to-llvm -o lowered.mlir
// RUN: oxide-filecheck %s --input-file lowered.mlir
// RUN: test "$(oxide-run lowered.mlir)" = 5

// The wrapper of a definition reads each descriptor, and writes a struct result.
// CHECK-LABEL: llvm.func @_mlir_ciface_same(
// CHECK-SAME: %[[OUT:.*]]: !llvm.ptr, %[[IN:.*]]: !llvm.ptr, %{{.*}}: i64) {
// CHECK: llvm.load %[[IN]]
// CHECK: %[[RESULT:.*]] = llvm.call @same(
// CHECK: llvm.store %[[RESULT]], %[[OUT]]
func.func @same(%m: memref<?xi32>, %unused: index) -> memref<?xi32> attributes {llvm.emit_c_interface} {
  return %m : memref<?xi32>
}

// A declaration gets a body that calls the C function.
// CHECK-LABEL: llvm.func private @size(
// CHECK: llvm.store
// CHECK: llvm.call @_mlir_ciface_size(%{{.*}}) : (!llvm.ptr) -> i64
func.func private @size(memref<?xi32>) -> index attributes {llvm.emit_c_interface}

llvm.func @_mlir_ciface_size(%descriptor: !llvm.ptr) -> i64 {
  %field = llvm.getelementptr %descriptor[3] : (!llvm.ptr) -> !llvm.ptr, i64
  %size = llvm.load %field : !llvm.ptr -> i64
  llvm.return %size : i64
}

func.func @main() -> i32 {
  %five = arith.constant 5 : index
  %m = memref.alloca(%five) : memref<?xi32>
  %again = call @same(%m, %five) : (memref<?xi32>, index) -> memref<?xi32>
  %size = call @size(%again) : (memref<?xi32>) -> index
  %result = arith.index_cast %size : index to i32
  return %result : i32
}
