// RUN: oxide-ptxgen %s | oxide-filecheck %s --implicit-check-not=fence --implicit-check-not=membar

// CHECK-LABEL: .entry copy
// CHECK-NOT: .b8
// CHECK: st.global.v{{4.[bu]32|2.[bu]64}}
// CHECK-NOT: .b8
func.func @copy(%from: memref<?xf32>, %to: memref<?xf32>) attributes {gpu.kernel} {
  memref.copy %from, %to : memref<?xf32> to memref<?xf32>
  return
}

// CHECK-LABEL: .entry count
// CHECK: atom.acq_rel.sys.global.add.u32
func.func @count(%counter: memref<i32>) attributes {gpu.kernel} {
  %one = arith.constant 1 : i32
  %old = memref.atomic_rmw addi %one, %counter[] : (i32, memref<i32>) -> i32
  return
}
