// RUN: opt="oxide-opt %s --allow-unregistered-dialect --verify-each"
// RUN: $opt --finalize-memref-to-llvm | oxide-filecheck %s --check-prefix=MEMREF
// RUN: $opt --pass-pipeline='builtin.module(func.func(convert-arith-to-llvm{index-bitwidth=64}))' | oxide-filecheck %s --check-prefix=ARITH
// RUN: $opt --convert-func-to-llvm | oxide-filecheck %s --check-prefix=FUNC
// RUN: $opt --convert-to-llvm=filter-dialects=cf,math | oxide-filecheck %s --check-prefix=CF
// RUN: $opt --reconcile-unrealized-casts | oxide-filecheck %s --check-prefix=CASTS
// RUN: exits 2 $opt --convert-arith-to-llvm=index-bitwidth=32
// RUN: exits 1 $opt --convert-to-llvm=filter-dialects=scf

// MEMREF-LABEL: func.func @tile
// MEMREF:       %[[ID:.*]] = "hal.interface.workgroup.id"() : () -> index
// MEMREF-NEXT:  builtin.unrealized_conversion_cast %[[ID]] : index to i64
// MEMREF-NOT:   {{memref\.|affine\.|arith\.}}
// MEMREF:       %[[TILE:.*]] = builtin.unrealized_conversion_cast %{{.*}} : !llvm.struct<{{.*}}> to memref<4xf32, strided<[1], offset: ?>>
// MEMREF-NEXT:  "toy.use"(%[[TILE]])
// FUNC-LABEL:   llvm.func @tile(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: i64, %arg3: i64, %arg4: i64)
// FUNC:         %[[BUFFER:.*]] = builtin.unrealized_conversion_cast %{{.*}} to memref<64xf32>
// FUNC:         memref.subview %[[BUFFER]]
func.func @tile(%buffer: memref<64xf32>) {
  %id = "hal.interface.workgroup.id"() : () -> index
  %tile = memref.subview %buffer[%id] [4] [1] : memref<64xf32> to memref<4xf32, strided<[1], offset: ?>>
  "toy.use"(%tile) : (memref<4xf32, strided<[1], offset: ?>>) -> ()
  return
}

// ARITH-LABEL: func.func @tensors_stay
// ARITH-NEXT:  arith.constant dense
// FUNC-LABEL:  func.func @tensors_stay
// FUNC:        {{^ *}}return
func.func @tensors_stay() -> tensor<2xi32> {
  %t = arith.constant dense<1> : tensor<2xi32>
  return %t : tensor<2xi32>
}

// ARITH-LABEL: func.func @in_a_loop
// ARITH:       scf.for %[[I:.*]] = %arg0
// ARITH-NEXT:  %[[WIDE:.*]] = builtin.unrealized_conversion_cast %[[I]] : index to i64
// ARITH-NEXT:  llvm.icmp "eq" %[[WIDE]]
// MEMREF-LABEL: func.func @in_a_loop
// MEMREF:      scf.for {{.*}} : i64 {
// CF-LABEL:    func.func @in_a_loop
// CF:          cf.assert
func.func @in_a_loop(%n: index, %from: memref<4xf32, strided<[2]>>, %to: memref<4xf32>) {
  scf.for %i = %n to %n step %n {
    %same = arith.cmpi eq, %i, %n : index
    cf.assert %same, "differs"
    memref.copy %from, %to : memref<4xf32, strided<[2]>> to memref<4xf32>
  }
  return
}

// CF-LABEL: func.func @branches
// CF:       llvm.br ^bb1(%{{.*}} : i64)
// CF:       llvm.intr.sqrt
// CF-LABEL: func.func @unknown_branch
// CF:       cf.br ^bb2(%{{.*}} : index)
func.func @branches(%i: index, %x: f32) -> (index, f32) {
  cf.br ^next(%i : index)
^next(%j: index):
  %root = math.sqrt %x : f32
  return %j, %root : index, f32
}
func.func @unknown_branch(%i: index) -> index {
  "toy.jump"(%i)[^first, ^last] : (index) -> ()
^first:
  cf.br ^last(%i : index)
^last(%j: index):
  return %j : index
}

// CASTS-LABEL: func.func @casts
// CASTS-NEXT:  %[[KEPT:.*]] = builtin.unrealized_conversion_cast %arg0 : i32 to f32
// CASTS-NEXT:  return %arg0, %[[KEPT]]
func.func @casts(%x: i32) -> (i32, f32) {
  %a = builtin.unrealized_conversion_cast %x : i32 to f32
  %b = builtin.unrealized_conversion_cast %a : f32 to i8
  %c = builtin.unrealized_conversion_cast %b : i8 to i32
  return %c, %a : i32, f32
}

// FUNC-LABEL: "hal.executable"
// FUNC:       llvm.func @inner(%arg0: i64)
"hal.executable"() ({
  builtin.module {
    func.func @inner(%i: index) {
      return
    }
  }
}) : () -> ()
