// RUN: oxide-opt %s -passes=legalize-arithmetic,legalize-indices,legalize-null-pointers,dce | oxide-filecheck %s
// RUN: oxide-opt %s -passes=disjoint-or-to-add,allow-fma,expand-wide-casts,lower-math | oxide-filecheck %s --check-prefix=EARLY

// CHECK-LABEL: llvm.func @shifts(
// CHECK: [[HIDDEN:%.*]] = nvvm.opaque_copy %{{.*}} : i32
// CHECK: [[AMOUNT:%.*]] = llvm.zext [[HIDDEN]]
// CHECK: llvm.shl %arg0, [[AMOUNT]]
// CHECK: llvm.shl %arg2, %{{[0-9]+}} : i32
llvm.func @shifts(%x: i64, %n: i64, %narrow: i32, %out: !llvm.ptr) -> i64 {
  %wide = llvm.shl %x, %n : i64
  %c31 = llvm.mlir.constant(31 : i32) : i32
  %top = llvm.shl %narrow, %c31 overflow<nsw> : i32
  llvm.store %top, %out : i32, !llvm.ptr
  llvm.return %wide : i64
}

// CHECK-LABEL: llvm.func @sign_bits(
// CHECK: [[EXACT:%.*]] = llvm.bitcast %{{.*}} : i32 to f32
// CHECK: [[NEGATED:%.*]] = llvm.fneg %arg0
// CHECK: llvm.store [[EXACT]]
// CHECK: llvm.fmul [[NEGATED]]
// EARLY-LABEL: llvm.func @sign_bits(
// EARLY: llvm.fmul {{.*}} #llvm.fastmath<contract>
llvm.func @sign_bits(%x: f32, %out: !llvm.ptr) -> f32 {
  %negated = llvm.fneg %x : f32
  llvm.store %negated, %out : f32, !llvm.ptr
  %product = llvm.fmul %negated, %x : f32
  llvm.return %product : f32
}

// CHECK-LABEL: llvm.func @one_bit(
// CHECK-NEXT: llvm.fptoui %arg0 : f32 to i32
// CHECK-NEXT: llvm.trunc
llvm.func @one_bit(%x: f32) -> i1 {
  %bit = llvm.fptoui %x : f32 to i1
  llvm.return %bit : i1
}

// CHECK-LABEL: llvm.func @indices(
// CHECK-DAG: [[X:%.*]] = llvm.freeze %arg1
// CHECK-DAG: [[SUM:%.*]] = llvm.add %arg1, %{{.*}} : i8
// CHECK: [[WRAPS:%.*]] = llvm.freeze [[SUM]]
// CHECK: llvm.sext [[WRAPS]]
// CHECK: [[WIDE:%.*]] = llvm.sext [[X]]
// CHECK: llvm.add [[WIDE]], %{{.*}} : i64
llvm.func @indices(%p: !llvm.ptr, %x: i8) -> !llvm.ptr {
  %c = llvm.mlir.constant(100 : i8) : i8
  %wraps = llvm.add %x, %c : i8
  %i = llvm.sext %wraps : i8 to i64
  %q = llvm.getelementptr %p[%i] : (!llvm.ptr, i64) -> !llvm.ptr, i32
  %exact = llvm.add %x, %c overflow<nsw> : i8
  %r = llvm.getelementptr %q[%exact] : (!llvm.ptr, i8) -> !llvm.ptr, i32
  llvm.return %r : !llvm.ptr
}

// CHECK-LABEL: llvm.func @none(
// CHECK: [[NULL:%.*]] = llvm.freeze
// CHECK: llvm.select %arg0, %arg1, [[NULL]]
llvm.func @none(%found: i1, %p: !llvm.ptr) -> !llvm.ptr {
  %null = llvm.mlir.zero : !llvm.ptr
  %option = llvm.select %found, %p, %null : i1, !llvm.ptr
  llvm.return %option : !llvm.ptr
}

// EARLY-LABEL: llvm.func @early(
// EARLY: llvm.add %arg0, %arg1 overflow<nsw, nuw>
// EARLY: llvm.uitofp %{{.*}} : i64 to f16
// EARLY: llvm.fpext
// EARLY: llvm.call @__oxide_math_sinf
// EARLY: llvm.fptrunc
llvm.func @early(%high: i128, %low: i128) -> f16 {
  %sum = llvm.or disjoint %high, %low : i128
  %x = llvm.uitofp %sum : i128 to f16
  %sine = llvm.intr.sin(%x) : (f16) -> f16
  llvm.return %sine : f16
}
