// RUN: oxide-opt %s -passes=offload --verify-diagnostics | oxide-filecheck %s

!m = tensor<64x64xf32>

// The fill and the exponential have joined the matmul, whose sums never reach memory.
// CHECK-LABEL: func.func @layer
// CHECK: %[[HIDDEN:.*]] = gpu.alloc () : memref<64x64xf32>
// CHECK-NEXT: gpu.launch_func @layer_kernel::{{.*}} %[[HIDDEN]] :
// CHECK-COUNT-2: gpu.alloc () : memref<64xf32>
// CHECK: %[[RESULT:.*]] = gpu.alloc host_shared ()
// CHECK-NEXT: gpu.launch_func
// CHECK-COUNT-3: gpu.dealloc
// CHECK-NEXT: return %[[RESULT]]
// CHECK: gpu.func @layer_kernel{{.*}} workgroup(
// CHECK: math.exp
// CHECK-LABEL: gpu.func @layer_kernel_0
// CHECK: gpu.subgroup_reduce maximumf
// CHECK: gpu.barrier
// CHECK: gpu.subgroup_reduce add
// CHECK: gpu.barrier
// CHECK: arith.divf
func.func @layer(%a: !m, %b: !m) -> !m {
  %zeros = arith.constant dense<0.0> : !m
  %empty = tensor.empty() : !m
  %product = linalg.matmul ins(%a, %b : !m, !m) outs(%zeros : !m) -> !m
  %raised = math.exp %product : !m
  %shares = linalg.softmax dimension(1) ins(%raised : !m) outs(%empty : !m) -> !m
  return %shares : !m
}

// CHECK-LABEL: func.func @long_rows
// CHECK: gpu.all_reduce add
func.func @long_rows(%m: memref<?x?xf32>, %sums: memref<?xf32>) {
  linalg.reduce { arith.addf } ins(%m : memref<?x?xf32>) outs(%sums : memref<?xf32>) dimensions = [1]
  return
}

// CHECK-LABEL: func.func @halves
// CHECK: nvvm.mma.sync
func.func @halves(%a: memref<?x?xf16>, %c: memref<?x?xf32>) {
  linalg.matmul ins(%a, %a : memref<?x?xf16>, memref<?x?xf16>) outs(%c : memref<?x?xf32>)
  return
}

// The sum is stored, since it is a result, and the square joins its kernel.
// CHECK-LABEL: func.func @both
// CHECK: gpu.launch_func
// CHECK-NOT: gpu.launch_func
// CHECK: return
func.func @both(%a: !m, %b: !m) -> (!m, !m) {
  %sum = arith.addf %a, %b : !m
  %square = arith.mulf %sum, %sum : !m
  return %sum, %square : !m, !m
}

// CHECK-LABEL: func.func @total
// CHECK-COUNT-2: gpu.launch_func
// CHECK: gpu.all_reduce maximumf
func.func @total(%v: memref<999xf32>) -> f32 {
  %greatest = affine.parallel (%i) = (0) to (999) reduce ("maximumf") -> f32 {
    %x = affine.load %v[%i] : memref<999xf32>
    affine.yield %x : f32
  }
  return %greatest : f32
}

func.func private @log(f32) -> f32

// CHECK-LABEL: func.func @refused
// CHECK: scf.for
// CHECK: linalg.map
// CHECK: gpu.launch_func
// CHECK-NOT: gpu.launch_func
// CHECK: known_block_size = array<i32: 1, 1, 1>
func.func @refused(%v: memref<9xf32>, %m: memref<4x4xf32>) {
  // expected-remark @below {{'affine.for' stays on the host: one trip may touch an element that another writes}}
  affine.for %i = 0 to 8 {
    %x = affine.load %v[%i] : memref<9xf32>
    affine.store %x, %v[%i + 1] : memref<9xf32>
  }
  // expected-remark @below {{'linalg.map' stays on the host: a kernel cannot hold its 'func.call'}}
  linalg.map ins(%v : memref<9xf32>) outs(%v : memref<9xf32>) (%x: f32, %old: f32) {
    %y = func.call @log(%x) : (f32) -> f32
    linalg.yield %y : f32
  }
  // expected-remark @below {{'linalg.transpose' runs in one thread}}
  linalg.transpose ins(%m : memref<4x4xf32>) outs(%m : memref<4x4xf32>) permutation = [1, 0]
  return
}
