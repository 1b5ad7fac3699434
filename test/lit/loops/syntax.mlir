// The optional parts of the ops on tensors, loops and GPUs read back, and syntax-oracle.test shows that MLIR agrees.

// RUN: %roundtrip
// RUN: oxide-opt %s | oxide-filecheck %s

// CHECK: #[[SET:.*]] = affine_set<(d0)[s0] : (d0 - s0 >= 0, d0 - 3 == 0, s0 - d0 >= 0)>
// CHECK: gpu.func @k(%arg0: f32 {a.b}) workgroup(%arg1: memref<4xf32, 3>) private(%arg2: memref<1xf32, 5>) kernel attributes
// CHECK: affine.store %arg5, %arg6[%[[J:.*]] - (%[[J]] - 1) floordiv 2 + symbol(%arg4) - 5 mod 2]
// CHECK: affine.if #[[SET]](%arg4)[%arg4] -> (f32)
// CHECK: = (max(0, %arg4), symbol(%arg4)) to (min(%arg4, symbol(%arg4)), %arg4 + 4) reduce ("addi") -> (i32) {
// CHECK: scf.forall ({{.*}}) in (%arg4, 4) shared_outs
// CHECK: scf.forall ({{.*}}) = (1) to (%arg4) step (2) {
// CHECK: linalg.reduce {{.*}} dimensions = [1] {x} (%[[IN:.*]] : f32, %[[SUM:.*]] : f32) {
// CHECK-NEXT: arith.subf %[[SUM]], %[[IN]]

!a = tensor<?xf32>
!b = tensor<?x?xf32>
!c = tensor<?x?x?xf32>
!d = tensor<?x?x?x?xf32>
module attributes {gpu.container_module} {
gpu.module @m [#nvvm.target] {
 gpu.func @k(%a: f32 {a.b}) workgroup(%w: memref<4xf32, 3>) private(%p: memref<1xf32, 5>) kernel attributes {known_block_size = array<i32: 1,2,3>} {
  %t = gpu.thread_id x upper_bound 4
  %l = gpu.lane_id upper_bound 4
  gpu.barrier
  %i = arith.constant 1 : i32
  %s, %v = gpu.shuffle xor %a, %i, %i : f32
  %r = gpu.all_reduce add %a uniform {} : (f32) -> f32
  %r2 = gpu.subgroup_reduce add %a uniform cluster(size = 4, stride = 2) : (f32) -> f32
  %r3 = gpu.subgroup_reduce add %a cluster(size = 4) : (f32) -> f32
  gpu.printf "x %f", %a : f32
  gpu.printf "x"
  gpu.return
 }
}
func.func @f(%a: !a, %b: !b, %c: !c, %d: !d, %i: index, %f: f32, %m: memref<?xf32>, %z: i32, %q: tensor<?x?xi8>, %qi: tensor<?x?xi32>, %sh: tensor<1xi32>, %f0: tensor<f32>) {
 %t0 = gpu.wait async
 %t1 = gpu.launch_func async [%t0] @m::@k clusters in (%i,%i,%i) blocks in (%i,%i,%i) threads in (%i,%i,%i) dynamic_shared_memory_size %z args(%f : f32)
 gpu.launch_func @m::@k blocks in (%z,%z,%z) threads in (%z,%z,%z) : i32 args(%f : f32)
 %g, %t2 = gpu.alloc async [%t1] host_shared (%i) : memref<?xf32>
 %g2 = gpu.alloc (%i) : memref<?xf32>
 %t3 = gpu.memcpy async [%t2] %g, %m : memref<?xf32>, memref<?xf32>
 gpu.memset %g, %f : memref<?xf32>, f32
 gpu.dealloc %g : memref<?xf32>
 gpu.wait [%t3]
 gpu.launch blocks(%x,%y,%zz) in (%x1=%i,%x2=%i,%x3=%i) threads(%x4,%x5,%x6) in (%x7=%i,%x8=%i,%x9=%i) workgroup(%w: memref<4xf32, 3>) { gpu.terminator }
 %p = ub.poison : f32
 %p2 = ub.poison <#ub.poison> : f32
 %e1 = math.fpowi %f, %z : f32, i32
 %e2 = math.isnan %f : f32
 %e3 = math.ipowi %z, %z : i32
 affine.for %j = max affine_map<(d)->(d,0)>(%i) to %i step 2 { affine.store %f, %m[%j - (%j - 1) floordiv 2 + symbol(%i) - 5 mod 2] : memref<?xf32> }
 %r = affine.if affine_set<(d)[s]:(d - s >= 0, d == 3, d <= s)>(%i)[%i] -> f32 { affine.yield %f : f32 } else { affine.yield %f : f32 }
 affine.if affine_set<():()>() { }
 %r2 = affine.parallel (%j, %k) = (max(0, %i), symbol(%i)) to (min(%i, symbol(%i)), %i + 4) reduce ("addi") -> i32 { affine.yield %z : i32 }
 %l = affine.linearize_index disjoint [%i, %i] by (%i, 4) : index
 %dl:2 = affine.delinearize_index %i into (4) : index, index
 %fa = scf.forall (%j, %k) in (%i, 4) shared_outs(%o = %a) -> (!a) { scf.forall.in_parallel { tensor.parallel_insert_slice %a into %o[%j][%i][1] : !a into !a } } {mapping = [#gpu.thread<x>, #gpu.thread<y>]}
 scf.forall (%j) = (1) to (%i) step (2) { }
 %0 = tensor.empty(%i) : !a
 %1 = tensor.pad %a nofold low[1] high[%i] { ^bb0(%j: index): tensor.yield %f : f32 } : !a to !a
 %2 = tensor.generate %i { ^bb0(%j: index): tensor.yield %f : f32 } : !a
 %3 = tensor.splat %f[%i] : !a
 %4 = tensor.concat dim(0) %a, %a : (!a, !a) -> !a
 %5 = tensor.reshape %b(%sh) : (!b, tensor<1xi32>) -> !a
 %6 = bufferization.alloc_tensor() copy(%a) size_hint=%i {memory_space = 1} : !a
 %7 = bufferization.to_tensor %m restrict writable : memref<?xf32> to !a
 %8 = bufferization.to_buffer %a read_only : !a to memref<?xf32>
 %9 = bufferization.materialize_in_destination %a in %a : (!a, !a) -> !a
 bufferization.materialize_in_destination %a in restrict writable %m : (!a, memref<?xf32>) -> ()
 %10 = linalg.map { arith.addf {fastmath = #arith.fastmath<fast>} } ins(%a, %a : !a, !a) outs(%a : !a) {x}
 %11 = linalg.map ins(%a : !a) outs(%a : !a) {x} (%x: f32, %o: f32) { linalg.yield %f : f32 }
 %12 = linalg.reduce { arith.subf } ins(%b : !b) outs(%a : !a) dimensions = [1] {x}
 %13 = linalg.broadcast ins(%a : !a) outs(%b : !b) dimensions = [1] {x}
 %14 = linalg.transpose ins(%b : !b) outs(%b : !b) permutation = [1, 0]
 %15 = linalg.softmax {x} dimension(1) ins(%b : !b) outs(%b : !b) -> !b
 %16 = linalg.copy ins(%q : tensor<?x?xi8>) outs(%b : !b) -> !b
 %17 = linalg.max ins(%b, %b : !b, !b) outs(%b : !b) -> !b
 %18 = linalg.div ins(%qi, %qi : tensor<?x?xi32>, tensor<?x?xi32>) outs(%qi : tensor<?x?xi32>) -> tensor<?x?xi32>
 %19 = linalg.dot ins(%a, %a : !a, !a) outs(%f0 : tensor<f32>) -> tensor<f32>
 %20 = linalg.vecmat ins(%a, %b : !a, !b) outs(%a : !a) -> !a
 %21 = linalg.batch_matmul ins(%c, %c : !c, !c) outs(%c : !c) -> !c
 %22 = linalg.quantized_matmul ins(%q, %q, %z, %z : tensor<?x?xi8>, tensor<?x?xi8>, i32, i32) outs(%qi : tensor<?x?xi32>) -> tensor<?x?xi32>
 %23 = linalg.conv_2d ins(%b, %b : !b, !b) outs(%b : !b) -> !b
 %24 = linalg.conv_2d_nhwc_hwcf ins(%d, %d : !d, !d) outs(%d : !d) -> !d
 %25 = linalg.conv_2d_nchw_fchw {strides = dense<[2,3]> : tensor<2xi64>, dilations = dense<[4,5]> : vector<2xi64>} ins(%d, %d : !d, !d) outs(%d : !d) -> !d
 %26 = linalg.depthwise_conv_2d_nhwc_hwc ins(%d, %c : !d, !c) outs(%d : !d) -> !d
 %27 = linalg.depthwise_conv_2d_nchw_chw ins(%d, %c : !d, !c) outs(%d : !d) -> !d
 %28 = linalg.pooling_nhwc_max ins(%d, %q : !d, tensor<?x?xi8>) outs(%d : !d) -> !d
 %29 = linalg.pooling_nchw_sum ins(%d, %b : !d, !b) outs(%d : !d) -> !d
 %30 = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%q, %b : tensor<?x?xi8>, !b) outs(%b : !b) -> !b
 %31 = linalg.matvec ins(%b, %a : !b, !a) outs(%a : !a) -> !a
 return
}}
