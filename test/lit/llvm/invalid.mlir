// RUN: oxide-opt %s --split-input-file --verify-diagnostics

llvm.func @f(%p: !llvm.ptr) {
  // expected-error @+1 {{cannot have ordering 'release'}}
  %0 = llvm.load %p atomic release {alignment = 4 : i64} : !llvm.ptr -> i32
  llvm.return
}

// -----
llvm.func @f(%p: !llvm.ptr, %i: i32) {
  // expected-error @+1 {{needs a constant as index 1}}
  %0 = llvm.getelementptr %p[0, %i] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.struct<(i32, i8)>
  llvm.return
}

// -----
llvm.func @f(%x: i32) {
  // expected-error @+1 {{must widen}}
  %0 = llvm.zext %x : i32 to i8
  llvm.return
}

// -----
llvm.func @f(%x: i32) {
  // expected-error @+1 {{has 0 arguments, but its callee takes 1}}
  llvm.call @f() : () -> ()
  llvm.return
}

// -----
llvm.mlir.global @shared() {addr_space = 3 : i32} : i32
llvm.func @f() {
  // expected-error @+1 {{must give a '!llvm.ptr<3>'}}
  %0 = llvm.mlir.addressof @shared : !llvm.ptr
  llvm.return
}

// -----
llvm.func @f() {
  // expected-error @+1 {{cannot give 1 : i32 the type 'f32'}}
  %0 = llvm.mlir.constant(1 : i32) : f32
  llvm.return
}

// -----
// expected-error @+1 {{must have 'external' or 'extern_weak' linkage}}
llvm.func internal @f()

// -----
llvm.func @f(%mask: i32, %x: i64) {
  // expected-error @+1 {{must be i32 or f32}}
  %0 = nvvm.shfl.sync bfly %mask, %x, %mask, %mask : i64 -> i64
  llvm.return
}
