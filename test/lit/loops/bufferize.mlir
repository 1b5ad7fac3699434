// RUN: oxide-opt %s -passes=one-shot-bufferize --split-input-file --verify-diagnostics | oxide-filecheck %s

!t = tensor<4xf32>

// CHECK-LABEL: @in_place(%arg0: f32, %arg1: index) -> memref<4xf32>
// CHECK-NEXT: %[[A:.*]] = memref.alloc
// CHECK-NEXT: linalg.fill {{.*}} outs(%[[A]]
// CHECK-NEXT: memref.store %arg0, %[[A]]
// CHECK-NEXT: linalg.add ins(%[[A]], %[[A]] {{.*}} outs(%[[A]]
// CHECK-NEXT: return %[[A]]
func.func @in_place(%x: f32, %i: index) -> !t {
  %empty = tensor.empty() : !t
  %full = linalg.fill ins(%x : f32) outs(%empty : !t) -> !t
  %changed = tensor.insert %x into %full[%i] : !t
  %twice = linalg.add ins(%changed, %changed : !t, !t) outs(%changed : !t) -> !t
  return %twice : !t
}

// CHECK-LABEL: @read_afterwards
// CHECK: %[[A:.*]] = memref.alloc
// CHECK: memref.copy %[[A]], %[[B:.*]] :
// CHECK-NEXT: memref.store %arg0, %[[B]]
// CHECK-NEXT: memref.load %[[A]]
// CHECK-NEXT: memref.dealloc %[[A]]
func.func @read_afterwards(%x: f32, %i: index) -> (!t, f32) {
  %full = tensor.splat %x : !t
  %changed = tensor.insert %x into %full[%i] : !t
  %old = tensor.extract %full[%i] : !t
  return %changed, %old : !t, f32
}

// CHECK-LABEL: @tiles
// CHECK-NOT: memref.alloc
// CHECK: scf.for %{{[a-z0-9]+}} = %arg1 to %arg1 step %arg1 {
// CHECK-NEXT: %[[TILE:.*]] = memref.subview %arg0
// CHECK-NEXT: linalg.exp ins(%[[TILE]] {{.*}} outs(%[[TILE]]
// CHECK-NEXT: }
func.func @tiles(%t: !t {bufferization.writable = true}, %n: index) -> !t {
  %all = scf.for %i = %n to %n step %n iter_args(%so_far = %t) -> !t {
    %tile = tensor.extract_slice %so_far[%i] [2] [1] : !t to tensor<2xf32>
    %new = linalg.exp ins(%tile : tensor<2xf32>) outs(%tile : tensor<2xf32>) -> tensor<2xf32>
    %next = tensor.insert_slice %new into %so_far[%i] [2] [1] : tensor<2xf32> into !t
    scf.yield %next : !t
  }
  return %all : !t
}

// CHECK-LABEL: @update
// CHECK-NEXT: memref.store
// CHECK-NEXT: return %arg0
func.func private @update(%t: !t, %x: f32, %i: index) -> !t {
  %new = tensor.insert %x into %t[%i] : !t
  return %new : !t
}

// A caller's tensor is copied once, and the copy is then updated twice.
// CHECK-LABEL: @through_calls
// CHECK: memref.copy %arg0, %[[A:.*]] :
// CHECK-NEXT: call @update(%[[A]]
// CHECK-NEXT: call @update(%[[A]]
// CHECK-NEXT: return %[[A]]
func.func @through_calls(%t: !t, %x: f32, %i: index) -> !t {
  %once = call @update(%t, %x, %i) : (!t, f32, index) -> !t
  %twice = call @update(%once, %x, %i) : (!t, f32, index) -> !t
  return %twice : !t
}

// -----

func.func @unknown(%t: tensor<4xf32>) -> i32 {
  // expected-error @below {{cannot be bufferized: it is not known what it does to its tensors}}
  %x = builtin.unrealized_conversion_cast %t : tensor<4xf32> to i32
  return %x : i32
}
