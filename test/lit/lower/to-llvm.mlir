// RUN: oxide-opt %s -passes=lower-to-llvm | oxide-filecheck %s --implicit-check-not=unrealized_conversion_cast

// A memref is passed as all of its fields, and known strides need no arithmetic.
// CHECK-LABEL: llvm.func @load(
// CHECK-SAME: %{{.*}}: !llvm.ptr, %[[ALIGNED:.*]]: !llvm.ptr {llvm.noalias}, %{{.*}}: i64, %{{.*}}: i64, %{{.*}}: i64, %{{.*}}: i64, %{{.*}}: i64, %[[I:.*]]: i64) -> f32
// CHECK-NEXT: %[[P:.*]] = llvm.getelementptr inbounds %[[ALIGNED]][%[[I]], %[[I]]] {{.*}} !llvm.array<8 x f32>
// CHECK-NEXT: llvm.load %[[P]] {nontemporal}
func.func @load(%m: memref<4x8xf32> {llvm.noalias}, %i: index) -> f32 {
  %0 = memref.load %m[%i, %i] {nontemporal = true} : memref<4x8xf32>
  return %0 : f32
}

// A branch passes only the fields that the type leaves open, and a return packs them all.
// CHECK-LABEL: llvm.func @pass_on(
// CHECK-SAME: -> !llvm.struct<(ptr<1>, ptr<1>, i64, array<1 x i64>, array<1 x i64>)>
// CHECK: llvm.br ^bb1(%{{.*}} : !llvm.ptr<1>, !llvm.ptr<1>, i64)
// CHECK-COUNT-5: llvm.insertvalue
// CHECK-NEXT: llvm.return
func.func @pass_on(%m: memref<?xf32, 1>) -> memref<?xf32, 1> {
  cf.br ^next(%m : memref<?xf32, 1>)
^next(%same: memref<?xf32, 1>):
  return %same : memref<?xf32, 1>
}

// CHECK-LABEL: llvm.func @flags_and_shared_constants(
// CHECK-NEXT: %[[ONE:.*]] = llvm.mlir.constant(1 : i64) : i64
// CHECK-NEXT: llvm.add %{{.*}}, %[[ONE]] overflow<nsw, nuw> : i64
// CHECK-NEXT: llvm.sdiv exact %{{.*}}, %[[ONE]] : i64
// CHECK-NEXT: llvm.fmul {{.*}}fastmathFlags = #llvm.fastmath<nnan, contract>
func.func @flags_and_shared_constants(%i: index, %l: i64, %f: f32) {
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i64
  %0 = arith.addi %i, %c1 overflow<nsw, nuw> : index
  %1 = arith.divsi %l, %one exact : i64
  %2 = arith.mulf %f, %f fastmath<contract, nnan> : f32
  return
}

// CHECK-LABEL: llvm.func @copies(
// CHECK: llvm.intr.memmove
// CHECK-NOT: llvm.call
// CHECK: llvm.load
// CHECK: llvm.store
func.func @copies(%a: memref<4xf32>, %b: memref<4xf32, strided<[1], offset: ?>>, %c: memref<4xf32, strided<[2]>>) {
  memref.copy %a, %b : memref<4xf32> to memref<4xf32, strided<[1], offset: ?>>
  memref.copy %a, %c : memref<4xf32> to memref<4xf32, strided<[2]>>
  return
}

// CHECK-LABEL: llvm.func @casts(
// CHECK-SAME: %[[I:[a-z0-9]+]]: i64
// CHECK: llvm.extractvalue %{{.*}}[1]
// CHECK: llvm.return %[[I]] : i64
func.func @casts(%i: index, %m: memref<f32>) -> i64 {
  %descriptor = builtin.unrealized_conversion_cast %m : memref<f32> to !llvm.struct<(ptr, ptr, i64)>
  %aligned = llvm.extractvalue %descriptor[1] : !llvm.struct<(ptr, ptr, i64)>
  %there = builtin.unrealized_conversion_cast %i : index to f32
  %back = builtin.unrealized_conversion_cast %there : f32 to index
  %integer = builtin.unrealized_conversion_cast %back : index to i64
  return %integer : i64
}

// CHECK-LABEL: llvm.func @unreachable_blocks_go(
// CHECK-NEXT: llvm.return
// CHECK-NEXT: }
func.func @unreachable_blocks_go() {
  return
^never(%m: memref<f32>):
  cf.br ^never(%m : memref<f32>)
}

// CHECK-LABEL: module @inner
// CHECK: llvm.func @malloc(i64) -> !llvm.ptr
module @inner {
  func.func @allocate() {
    %0 = memref.alloc() : memref<f32>
    return
  }
}

// CHECK-LABEL: llvm.func @cast_with_many_uses(
// CHECK-SAME: %[[I:.*]]: i64)
// CHECK-NEXT: llvm.call @cast_with_many_uses(%[[I]])
// CHECK-COUNT-4: llvm.add %[[I]], %[[I]]
func.func @cast_with_many_uses(%i: index) {
  %integer = arith.index_cast %i : index to i64
  %again = arith.index_cast %integer : i64 to index
  call @cast_with_many_uses(%again) : (index) -> ()
  %0 = arith.addi %again, %again : index
  %1 = arith.addi %again, %again : index
  %2 = arith.addi %again, %again : index
  %3 = arith.addi %again, %again : index
  return
}
