// RUN: oxide-opt %s --fold-memref-alias-ops --check-semantics | oxide-filecheck %s --implicit-check-not=_shape --implicit-check-not=subview
// RUN: oxide-run %s | grep -x 17200513

// CHECK-LABEL: func.func @through_views
// CHECK-COUNT-4: memref.load %arg0[
func.func @through_views(%m: memref<?x?xi32>, %one: index, %two: index) -> (i32, i32, i32, i32) {
  %row = memref.subview %m[%two, 1] [1, 3] [1, 2] : memref<?x?xi32> to memref<3xi32, strided<[2], offset: ?>>
  %a = memref.load %row[%two] : memref<3xi32, strided<[2], offset: ?>>
  %flat = memref.collapse_shape %m [[0, 1]] : memref<?x?xi32> into memref<?xi32>
  %twenty = arith.constant 20 : index
  %b = memref.load %flat[%twenty] : memref<?xi32>
  %split = memref.expand_shape %m [[0], [1, 2]] output_shape [4, %two, 3] : memref<?x?xi32> into memref<?x?x3xi32>
  %zero = arith.constant 0 : index
  %c = memref.load %split[%zero, %one, %two] : memref<?x?x3xi32>
  %corner = memref.subview %m[1, 0] [3, 3] [1, 1] : memref<?x?xi32> to memref<3x3xi32, strided<[?, 1], offset: ?>>
  %inner = memref.subview %corner[%one, 1] [1, 1] [1, 1] : memref<3x3xi32, strided<[?, 1], offset: ?>> to memref<i32, strided<[], offset: ?>>
  %d = memref.load %inner[] : memref<i32, strided<[], offset: ?>>
  return %a, %b, %c, %d : i32, i32, i32, i32
}

// CHECK-LABEL: func.func @joined
// CHECK: memref.subview %arg0[%{{.*}}, 3] [1, 2] [1, 1]
func.func @joined(%m: memref<4x6xi32>, %i: index) -> memref<2xi32, strided<[1], offset: ?>> {
  %row = memref.subview %m[%i, 1] [1, 5] [1, 1] : memref<4x6xi32> to memref<5xi32, strided<[1], offset: ?>>
  %pair = memref.subview %row[2] [2] [1] : memref<5xi32, strided<[1], offset: ?>> to memref<2xi32, strided<[1], offset: ?>>
  return %pair : memref<2xi32, strided<[1], offset: ?>>
}

// CHECK-LABEL: func.func @main
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c24 = arith.constant 24 : index
  %m = memref.alloca() : memref<4x6xi32>
  %flat = memref.collapse_shape %m [[0, 1]] : memref<4x6xi32> into memref<24xi32>
  scf.for %i = %c0 to %c24 step %c1 {
    %number = arith.index_cast %i : index to i32
    memref.store %number, %flat[%i] : memref<24xi32>
  }
  %any = memref.cast %m : memref<4x6xi32> to memref<?x?xi32>
  %r:4 = call @through_views(%any, %c1, %c2) : (memref<?x?xi32>, index, index) -> (i32, i32, i32, i32)
  %hundred = arith.constant 100 : i32
  %0 = arith.muli %r#0, %hundred : i32
  %1 = arith.addi %0, %r#1 : i32
  %2 = arith.muli %1, %hundred : i32
  %3 = arith.addi %2, %r#2 : i32
  %4 = arith.muli %3, %hundred : i32
  %5 = arith.addi %4, %r#3 : i32
  return %5 : i32
}
