// RUN: cube-opt %s | cube-opt | oxide-filecheck %s
// RUN: cube-opt %s --print-op-generic | cube-opt | oxide-filecheck %s

// Each tile's corner is visited once, in plain loops and when the warps share them.
// RUN: cube-opt %s -passes=lower-to-llvm \
// RUN:   | oxide-run - --kernel corners --arg 'i8[17,33]' --arg 'i64[2,3]' | tail -1 | oxide-filecheck %s --check-prefix=RAN
// RUN: cube-opt %s -passes=cube-to-nvvm \
// RUN:   | oxide-run - --kernel corners --grid 2 --block 64 --arg 'i8[17,33]' --arg 'i64[2,3]' | tail -1 | oxide-filecheck %s --check-prefix=RAN
// RAN: {{^}}1 17 33 1601 1617 1633{{$}}

// CHECK:      cube.for_tiles (%[[ROW:.*]], %{{.*}}) in %arg0 : memref<?x?xi8> {
// CHECK:        arith.divui %[[ROW]]
// CHECK:        memref.store
// CHECK-NEXT: } {note}
func.func @corners(%matrix: memref<?x?xi8>, %seen: memref<2x3xi64>) attributes {gpu.kernel} {
  %one = arith.constant 1 : index
  %side = arith.constant 16 : index
  %hundred = arith.constant 100 : index
  cube.for_tiles (%row, %column) in %matrix : memref<?x?xi8> {
    %i = arith.divui %row, %side : index
    %j = arith.divui %column, %side : index
    %high = arith.muli %row, %hundred : index
    %low = arith.addi %column, %one : index
    %both = arith.addi %high, %low : index
    %value = arith.index_cast %both : index to i64
    memref.store %value, %seen[%i, %j] : memref<2x3xi64>
  } {note}
  return
}
