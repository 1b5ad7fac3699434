// RUN: oxide-opt %s -passes=lower-to-llvm | oxide-filecheck %s
// RUN: oxide-ptxgen %s | oxide-filecheck %s --check-prefix=PTX --implicit-check-not=.local
// RUN: run-kernel %s --kernel reverse --grid 1 --block 4 --arg 'f32[2,4]=iota' --arg 'f32[4]' --arg f32:2 \
// RUN:   | oxide-filecheck %s --check-prefix=OUT

// CHECK: llvm.mlir.global private @staged() {addr_space = 3 : i32} : !llvm.array<4 x f32>
memref.global "private" @staged : memref<4xf32, 3> = uninitialized

// CHECK-LABEL: llvm.func @reverse(
// CHECK-SAME: nvvm.kernel
// CHECK-SAME: element = "f32", kind = "memref", name = "arg0", shape = array<i64: -1, 4>
// CHECK-SAME: kind = "scalar", name = "arg2"
// PTX: .entry reverse(
// PTX: .shared {{.*}} staged{{.*}}[16];
// PTX: ld.global
// PTX: st.shared
// PTX: st.global
// OUT: {{^14(\.0)? 12(\.0)? 10(\.0)? 8(\.0)?$}}
func.func @reverse(%in: memref<?x4xf32>, %out: memref<4xf32>, %scale: f32) attributes {gpu.kernel} {
  %thread = nvvm.read.ptx.sreg.tid.x : i32
  %i = arith.index_cast %thread : i32 to index
  %row = memref.subview %in[1, 0] [1, 4] [1, 1] : memref<?x4xf32> to memref<4xf32, strided<[1], offset: 4>>
  %staged = memref.get_global @staged : memref<4xf32, 3>
  %own = memref.load %row[%i] : memref<4xf32, strided<[1], offset: 4>>
  memref.store %own, %staged[%i] : memref<4xf32, 3>
  nvvm.barrier0
  %mirror = affine.apply affine_map<(i) -> (3 - i)>(%i)
  %other = memref.load %staged[%mirror] : memref<4xf32, 3>
  %scaled = arith.mulf %other, %scale : f32
  memref.store %scaled, %out[%i] : memref<4xf32>
  return
}
