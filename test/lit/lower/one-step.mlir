// Each of these passes lowers its own dialect, and leaves the others alone.

// RUN: oxide-opt %s -passes=lower-affine | oxide-filecheck %s --check-prefixes=CHECK,AFFINE --implicit-check-not=affine.
// RUN: oxide-opt %s -passes=convert-scf-to-cf | oxide-filecheck %s --check-prefixes=CHECK,SCF --implicit-check-not=scf.
// RUN: oxide-opt %s -passes=convert-linalg-to-loops | oxide-filecheck %s --check-prefixes=CHECK,LINALG --implicit-check-not=linalg.

// CHECK-LABEL: func.func @maps(
// AFFINE: arith.shrsi
// AFFINE: arith.remsi
// AFFINE: arith.select
// AFFINE: arith.minsi
// SCF: affine.min
// LINALG: affine.min
func.func @maps(%i: index) -> index {
  %0 = affine.min affine_map<(i) -> (i floordiv 8, i mod 3)>(%i)
  return %0 : index
}

// CHECK-LABEL: func.func @loop(
// SCF-SAME: %[[N:.*]]: i32)
// SCF-NEXT: cf.br ^[[HEAD:.*]](%[[N]], %[[N]] : i32, i32)
// SCF-NEXT: ^[[HEAD]](%[[I:.*]]: i32, %[[SUM:.*]]: i32):
// SCF-NEXT: %[[GOES_ON:.*]] = arith.cmpi ult, %[[I]], %[[N]]
// SCF-NEXT: cf.cond_br %[[GOES_ON]]
// SCF: %[[NEXT:.*]] = arith.addi %[[I]], %[[N]]
// SCF-NEXT: cf.br ^[[HEAD]](%[[NEXT]], %[[I]] : i32, i32)
// SCF: return %[[SUM]]
// AFFINE: scf.for unsigned
func.func @loop(%n: i32) -> i32 {
  %0 = scf.for unsigned %i = %n to %n step %n iter_args(%sum = %n) -> i32 : i32 {
    scf.yield %i : i32
  }
  return %0 : i32
}

// CHECK-LABEL: func.func @matmul(
// LINALG-SAME: %[[A:.*]]: memref<?x3xi8>, %[[B:.*]]: memref<3x4xi32>, %[[C:.*]]: memref<?x4xi32>)
// LINALG: scf.for %[[M:.*]] =
// LINALG-NEXT: scf.for %[[N:.*]] =
// LINALG-NEXT: scf.for %[[K:.*]] =
// LINALG-NEXT: memref.load %[[A]][%[[M]], %[[K]]]
// LINALG-NEXT: memref.load %[[B]][%[[K]], %[[N]]]
// LINALG-NEXT: memref.load %[[C]][%[[M]], %[[N]]]
// LINALG-NEXT: arith.extsi
// LINALG-NEXT: arith.muli
// LINALG-NEXT: %[[SUM:.*]] = arith.addi
// LINALG-NEXT: memref.store %[[SUM]], %[[C]][%[[M]], %[[N]]]
// SCF: linalg.matmul
func.func @matmul(%a: memref<?x3xi8>, %b: memref<3x4xi32>, %c: memref<?x4xi32>) {
  linalg.matmul ins(%a, %b : memref<?x3xi8>, memref<3x4xi32>) outs(%c : memref<?x4xi32>)
  return
}
