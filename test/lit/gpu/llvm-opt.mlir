// RUN: oxide-opt %s -passes='llvm-opt{pipeline=function(instcombine<no-verify-fixpoint>,dce),globaldce}' | oxide-filecheck %s
// RUN: oxide-opt %s -passes='llvm-opt{pipeline="untargeted(instsimplify),globaldce" arch=sm_80}' | oxide-filecheck %s --check-prefixes=CHECK,GPU
// RUN: oxide-opt %s -passes='resolve-reflect{arch=sm_86}' | oxide-filecheck %s --check-prefix=REFLECT
// RUN: not oxide-opt %s -passes='llvm-opt{pipeline=nonsense}' 2>&1 | grep "unknown pass name 'nonsense'"
// RUN: not oxide-opt %s -passes='llvm-opt{pipeline=untargeted(dce}' 2>&1 | grep 'LLVM: '

// GPU: llvm.target_triple = "nvptx64-nvidia-cuda"
// CHECK-NOT: @unused
llvm.func internal @unused() {
  llvm.return
}

// CHECK: llvm.func @same(%arg0: i32) -> i32 attributes {oxide.name = "kept"}
// CHECK-NEXT: llvm.return %arg0
llvm.func @same(%x: i32) -> i32 attributes {oxide.name = "kept"} {
  %y = llvm.and %x, %x : i32
  llvm.return %y : i32
}

llvm.mlir.global private constant @question("__CUDA_ARCH\00")
llvm.func @__nvvm_reflect(!llvm.ptr) -> i32

// REFLECT-LABEL: llvm.func @architecture(
// REFLECT: [[ANSWER:%.*]] = llvm.mlir.constant(860 : i32)
// REFLECT-NEXT: llvm.return [[ANSWER]]
llvm.func @architecture() -> i32 {
  %question = llvm.mlir.addressof @question : !llvm.ptr
  %answer = llvm.call @__nvvm_reflect(%question) : (!llvm.ptr) -> i32
  llvm.return %answer : i32
}
