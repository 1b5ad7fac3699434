// RUN: oxide-opt %s -split-input-file -verify-diagnostics -passes=expand-device-calls,mark-convergent,pin-accumulators | oxide-filecheck %s

// Assembly that only computes does not make its function convergent.
// CHECK-LABEL: llvm.func @only_computes(%arg0: !llvm.ptr {llvm.noalias}, %arg1: i16) -> f32 {
// CHECK: llvm.inline_asm {{.*}} "cvt.f32.f16 $0, $1;", "=f,h" %arg1
llvm.func @"__oxide.ptx.pure.cvt.f32.f16 $0, $1;"(i16) -> f32
llvm.func @only_computes(%p: !llvm.ptr {llvm.noalias}, %bits: i16) -> f32 {
  %wide = llvm.call @"__oxide.ptx.pure.cvt.f32.f16 $0, $1;"(%bits) : (i16) -> f32
  llvm.return %wide : f32
}

// -----

// CHECK-LABEL: llvm.func @operands(
// CHECK: [[BOTH:%.*]] = llvm.inline_asm has_side_effects {{.*}} "op2 [$2], {$0, $1};", "=r,=r,r,0,1,~{memory}"
// CHECK-COUNT-2: llvm.store
llvm.func @"__oxide.ptx.volatile.op${3:n} [${1:shared}], ${2:+*r};"(!llvm.ptr, !llvm.ptr, i64)
llvm.func @operands(%tile: !llvm.ptr, %array: !llvm.ptr) {
  %two = llvm.mlir.constant(2 : i64) : i64
  llvm.call @"__oxide.ptx.volatile.op${3:n} [${1:shared}], ${2:+*r};"(%tile, %array, %two) : (!llvm.ptr, !llvm.ptr, i64) -> ()
  llvm.return
}

// -----

llvm.func @"__oxide.ptx.volatile.pmevent ${1:n};"(i32)
llvm.func @not_constant(%n: i32) {
  // expected-error @+1 {{is no device function}}
  llvm.call @"__oxide.ptx.volatile.pmevent ${1:n};"(%n) : (i32) -> ()
  llvm.return
}

// -----

// The next product takes the sum as it is, through the branch. Any other use is pinned.
// CHECK-LABEL: llvm.func @pins(
// CHECK: ^bb1([[SUM:%.*]]: f32):
// CHECK-NEXT: [[NEXT:%.*]] = llvm.inline_asm has_side_effects "wgmma.mma_async", "=f,0" [[SUM]]
// CHECK-NEXT: llvm.cond_br %arg1, ^bb1([[NEXT]] : f32)
// CHECK: "wgmma.wait_group"
// CHECK-NEXT: [[READY:%.*]] = llvm.inline_asm has_side_effects "", "=f,0" [[NEXT]]
// CHECK-NEXT: llvm.fneg [[READY]]
llvm.func @pins(%start: f32, %again: i1) -> f32 {
  llvm.br ^loop(%start : f32)
^loop(%sum: f32):
  %next = llvm.inline_asm has_side_effects "wgmma.mma_async", "=f,0" %sum : (f32) -> f32
  llvm.cond_br %again, ^loop(%next : f32), ^done
^done:
  llvm.inline_asm has_side_effects "wgmma.wait_group", "" : () -> ()
  %result = llvm.fneg %next : f32
  llvm.return %result : f32
}
