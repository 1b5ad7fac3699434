// What PTX cannot hold is an error at its line, and never bad PTX.
// RUN: split-file %s %t
// RUN: for case in function variable redux shared-value shared-size odd no-kernel; do exits 1 oxide-ptxgen %t/$case.mlir --arch=sm_75 2>&1; done | oxide-filecheck %s
// RUN: oxide-ptxgen %t/redux.mlir --arch=sm_80 | oxide-filecheck %s --check-prefix=REDUX
// RUN: oxide-ptxgen %t/shared-size.mlir --arch=sm_90a -o %t.ptx
// RUN: exits 1 oxide-ptxgen %t/math.mlir --libdevice=missing.bc 2>&1 | oxide-filecheck %s --check-prefix=MISSING
// RUN: exits 1 oxide-ptxgen %t/math.mlir --libdevice=%s 2>&1 | oxide-filecheck %s --check-prefix=NOT-BITCODE

// CHECK-DAG: `getpid` is not defined, so it cannot be used on a GPU
// CHECK-DAG: function.mlir:3:
// CHECK-DAG: `errno` is not defined
// CHECK-DAG: variable.mlir:4:
// CHECK-DAG: `redux.sync` needs sm_80 or later, not sm_75
// CHECK-DAG: redux.mlir:2:
// CHECK-DAG: `seven` is shared memory, which cannot have an initial value
// CHECK-DAG: `both` needs at least 49153 bytes of static shared memory, but sm_75 allows 49152
// CHECK-DAG: shared-size.mlir:{{[0-9]+}}:
// CHECK-DAG: `k` takes an i24, but a kernel's integers have
// CHECK: error: there is no kernel
// REDUX: redux.sync.add.s32
// MISSING: error: cannot read missing.bc
// NOT-BITCODE: error: {{.*}}errors.mlir

//--- function.mlir
func.func private @getpid() -> i32
func.func @k() attributes {nvvm.kernel} {
  %id = call @getpid() : () -> i32
  return
}
//--- variable.mlir
llvm.mlir.global external @errno() : i32
func.func @k(%value: i32) attributes {nvvm.kernel} {
  %address = llvm.mlir.addressof @errno : !llvm.ptr
  llvm.store %value, %address : i32, !llvm.ptr
  return
}
//--- redux.mlir
func.func @k(%value: i32) attributes {nvvm.kernel} {
  %sum = llvm.call_intrinsic "llvm.nvvm.redux.sync.add"(%value, %value) : (i32, i32) -> i32
  return
}
//--- shared-value.mlir
llvm.mlir.global internal @seven(7 : i32) {addr_space = 3 : i32} : i32
func.func @k(%value: i32) attributes {nvvm.kernel} {
  %address = llvm.mlir.addressof @seven : !llvm.ptr<3>
  llvm.store volatile %value, %address : i32, !llvm.ptr<3>
  return
}
//--- shared-size.mlir
llvm.mlir.global internal @most() {addr_space = 3 : i32} : !llvm.array<49152 x i8>
llvm.mlir.global internal @more() {addr_space = 3 : i32} : i8
func.func @fits(%value: i8) attributes {nvvm.kernel} {
  %most = llvm.mlir.addressof @most : !llvm.ptr<3>
  llvm.store volatile %value, %most : i8, !llvm.ptr<3>
  return
}
func.func @both(%value: i8) attributes {nvvm.kernel} {
  %most = llvm.mlir.addressof @most : !llvm.ptr<3>
  %more = llvm.mlir.addressof @more : !llvm.ptr<3>
  llvm.store volatile %value, %most : i8, !llvm.ptr<3>
  llvm.store volatile %value, %more : i8, !llvm.ptr<3>
  return
}
//--- odd.mlir
func.func @k(%value: i24) attributes {nvvm.kernel} {
  return
}
//--- no-kernel.mlir
func.func @main() {
  return
}
//--- math.mlir
func.func @k(%x: f32, %out: memref<f32>) attributes {nvvm.kernel} {
  %sine = math.sin %x : f32
  memref.store %sine, %out[] : memref<f32>
  return
}
