// RUN: oxide-opt %s -split-input-file -verify-diagnostics \
// RUN:   -passes='verify-device-code,verify-ptx-target{arch=sm_75},warn-stack,flatten-initializers'

llvm.func @half_a_warp(%id: i32) {
  %count = llvm.mlir.constant(16 : i32) : i32
  // expected-error @+1 {{a barrier counts threads in multiples of 32, not 16}}
  nvvm.barrier id = %id number_of_threads = %count
  llvm.return
}

// -----

llvm.func @quadruple(%x: f128) -> f128 {
  // expected-error @+1 {{a GPU has no arithmetic on f128}}
  %sum = llvm.fadd %x, %x : f128
  llvm.return %sum : f128
}

// -----

llvm.func @too_new(%x: i32) {
  // expected-error @+1 {{`redux.sync` needs sm_80 or later, not sm_75}}
  %sum = nvvm.redux.sync add %x, %x : i32 -> i32
  llvm.return
}

// -----

// expected-error @+1 {{the parameters of `k` take 40000 bytes, but CUDA allows 32764}}
llvm.func @k(%table: !llvm.ptr {llvm.byval = !llvm.array<10000 x f32>}) attributes {nvvm.kernel} {
  llvm.return
}

// -----

llvm.func @again() {
  // expected-warning @+1 {{`k` may recurse here, and CUDA gives a thread only 1 KiB of stack}}
  llvm.call @again() : () -> ()
  llvm.return
}
llvm.func @k() attributes {nvvm.kernel} {
  llvm.call @again() : () -> ()
  llvm.return
}

// -----

// expected-warning @+1 {{`k` needs 800000 bytes of stack, but no GPU gives a thread more than 512 KiB}}
llvm.func @k() attributes {nvvm.kernel} {
  %count = llvm.mlir.constant(100000 : i32) : i32
  %locals = llvm.alloca %count x i64 : (i32) -> !llvm.ptr
  llvm.return
}

// -----

llvm.mlir.global @cell(0 : i32) : i32
// expected-error @+1 {{the initial value of `low_half` holds part of an address}}
llvm.mlir.global @low_half() : i32 {
  %address = llvm.mlir.addressof @cell : !llvm.ptr
  %low = llvm.ptrtoint %address : !llvm.ptr to i32
  llvm.return %low : i32
}
