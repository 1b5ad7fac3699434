// RUN: oxide-opt %s -passes=sroa,mem2reg,canonicalize --verify-analyses --verify-each | oxide-filecheck %s

// CHECK-LABEL: llvm.func @fields
// CHECK-NEXT:    llvm.return %arg1
llvm.func @fields(%a: i32, %b: f64) -> f64 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %slot = llvm.alloca %one x !llvm.struct<(i32, array<4 x f64>)> : (i32) -> !llvm.ptr
  llvm.intr.lifetime.start %slot : !llvm.ptr
  llvm.store %a, %slot : i32, !llvm.ptr
  %typed = llvm.getelementptr %slot[0, 1, 2] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i32, array<4 x f64>)>
  llvm.store %b, %typed : f64, !llvm.ptr
  %bytes = llvm.getelementptr %slot[24] : (!llvm.ptr) -> !llvm.ptr, i8
  %x = llvm.load %bytes : !llvm.ptr -> f64
  llvm.intr.lifetime.end %slot : !llvm.ptr
  llvm.return %x : f64
}

// CHECK-LABEL: llvm.func @whole_then_part
// CHECK-NEXT:    %[[X:.*]] = llvm.extractvalue %arg0[1]
// CHECK-NEXT:    llvm.return %[[X]]
llvm.func @whole_then_part(%pair: !llvm.struct<(i1, i64)>) -> i64 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %slot = llvm.alloca %one x !llvm.array<16 x i8> : (i32) -> !llvm.ptr
  llvm.store %pair, %slot : !llvm.struct<(i1, i64)>, !llvm.ptr
  %second = llvm.getelementptr %slot[8] : (!llvm.ptr) -> !llvm.ptr, i8
  %x = llvm.load %second : !llvm.ptr -> i64
  llvm.return %x : i64
}

// Bytes that only pass through are copied too, and the other end keeps its alignment.
// CHECK-LABEL: llvm.func @copied_through
// CHECK-NOT:     llvm.alloca
// CHECK:         %[[HIGH:.*]] = llvm.load %{{.*}} {alignment = 4 : i64} : !llvm.ptr -> i32
// CHECK:         llvm.store %arg2, %arg1 {alignment = 1 : i64}
// CHECK:         llvm.store %[[HIGH]]
llvm.func @copied_through(%in: !llvm.ptr, %out: !llvm.ptr, %x: f32) {
  %one = llvm.mlir.constant(1 : i32) : i32
  %eight = llvm.mlir.constant(8 : i64) : i64
  %last = llvm.alloca %one x !llvm.array<8 x i8> : (i32) -> !llvm.ptr
  %first = llvm.alloca %one x !llvm.array<8 x i8> : (i32) -> !llvm.ptr
  "llvm.intr.memcpy"(%first, %in, %eight) <{arg_attrs = [{}, {llvm.align = 8 : i64}, {}], isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  llvm.store %x, %first : f32, !llvm.ptr
  "llvm.intr.memcpy"(%last, %first, %eight) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  "llvm.intr.memcpy"(%out, %last, %eight) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  llvm.return
}

// CHECK-LABEL: llvm.func @filled
// CHECK-NEXT:    llvm.mlir.constant(-21589 : i16)
// CHECK-NEXT:    llvm.return
llvm.func @filled() -> i16 {
  %count = llvm.mlir.constant(4000 : i32) : i32
  %byte = llvm.mlir.constant(0xAB : i8) : i8
  %slot = llvm.alloca %count x i8 : (i32) -> !llvm.ptr
  "llvm.intr.memset"(%slot, %byte, %count) <{isVolatile = false}> : (!llvm.ptr, i8, i32) -> ()
  %element = llvm.getelementptr %slot[700] : (!llvm.ptr) -> !llvm.ptr, i16
  %x = llvm.load %element : !llvm.ptr -> i16
  llvm.return %x : i16
}

// CHECK-LABEL: func.func @elements
// CHECK-NEXT:    return %arg0
func.func @elements(%a: f32, %b: f32) -> f32 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %slot = memref.alloca() : memref<2x2xf32>
  memref.store %a, %slot[%zero, %one] : memref<2x2xf32>
  memref.store %b, %slot[%one, %zero] : memref<2x2xf32>
  %x = memref.load %slot[%zero, %one] : memref<2x2xf32>
  return %x : f32
}

// CHECK-LABEL: llvm.func @leaves_the_punned_part
// CHECK:         %[[SLOT:.*]] = llvm.alloca
// CHECK-NEXT:    llvm.store %arg0, %[[SLOT]]
// CHECK-NEXT:    %[[LOW:.*]] = llvm.load %[[SLOT]] : !llvm.ptr -> i32
// CHECK-NEXT:    llvm.add %[[LOW]], %arg1
llvm.func @leaves_the_punned_part(%a: i64, %b: i32) -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %slot = llvm.alloca %one x !llvm.struct<(i64, i32)> : (i32) -> !llvm.ptr
  %second = llvm.getelementptr %slot[8] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.store %a, %slot : i64, !llvm.ptr
  llvm.store %b, %second : i32, !llvm.ptr
  %low = llvm.load %slot : !llvm.ptr -> i32
  %y = llvm.load %second : !llvm.ptr -> i32
  %sum = llvm.add %low, %y : i32
  llvm.return %sum : i32
}

// CHECK-LABEL: llvm.func @leaves_indexed_overrun_self_copied_and_cut
// CHECK-COUNT-4: llvm.alloca {{.*}} !llvm.array<2 x i32>
llvm.func @leaves_indexed_overrun_self_copied_and_cut(%a: i32, %out: !llvm.ptr) {
  %one = llvm.mlir.constant(1 : i32) : i32
  %indexed = llvm.alloca %one x !llvm.array<2 x i32> : (i32) -> !llvm.ptr
  %overrun = llvm.alloca %one x !llvm.array<2 x i32> : (i32) -> !llvm.ptr
  %own = llvm.alloca %one x !llvm.array<2 x i32> : (i32) -> !llvm.ptr
  %cut = llvm.alloca %one x !llvm.array<2 x i32> : (i32) -> !llvm.ptr
  %anywhere = llvm.getelementptr %indexed[%a] : (!llvm.ptr, i32) -> !llvm.ptr, i32
  llvm.store %a, %anywhere : i32, !llvm.ptr
  %past = llvm.getelementptr %overrun[6] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.store %a, %past : i32, !llvm.ptr
  %four = llvm.mlir.constant(4 : i32) : i32
  %second = llvm.getelementptr %own[1] : (!llvm.ptr) -> !llvm.ptr, i32
  llvm.store %a, %own : i32, !llvm.ptr
  "llvm.intr.memcpy"(%second, %own, %four) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i32) -> ()
  llvm.store %a, %cut : i32, !llvm.ptr
  "llvm.intr.memcpy"(%out, %cut, %one) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i32) -> ()
  llvm.return
}

// CHECK-LABEL: llvm.func @claims_no_alignment
// CHECK-NEXT:    llvm.load %arg0 {alignment = 1 : i64}
llvm.func @claims_no_alignment(%p: !llvm.ptr) -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %size = llvm.mlir.constant(8 : i64) : i64
  %slot = llvm.alloca %one x i64 : (i32) -> !llvm.ptr
  "llvm.intr.memcpy"(%slot, %p, %size) <{isVolatile = false, arg_attrs = [{}, {llvm.align = 0 : i64}, {}]}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  %x = llvm.load %slot : !llvm.ptr -> i32
  llvm.return %x : i32
}

// Here field 1 is at byte 4, so the second store misses it. Only the slot that is used whole can go.
// CHECK-LABEL: llvm.func @keeps_slots_of_a_32_bit_target
// CHECK-NOT:     llvm.alloca {{.*}} x i32
// CHECK:         llvm.alloca {{.*}} x !llvm.struct
// CHECK:         %[[X:.*]] = llvm.load
// CHECK-NEXT:    llvm.return %[[X]]
module attributes {llvm.data_layout = "e-m:e-p:32:32-i64:64-i128:128-n32:64-S128"} {
  llvm.func @keeps_slots_of_a_32_bit_target(%a: i32, %b: i32) -> i32 {
    %one = llvm.mlir.constant(1 : i32) : i32
    %whole = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
    %slot = llvm.alloca %one x !llvm.struct<(ptr, i32, i32)> : (i32) -> !llvm.ptr
    llvm.store %a, %whole : i32, !llvm.ptr
    %first = llvm.load %whole : !llvm.ptr -> i32
    %field = llvm.getelementptr %slot[0, 1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(ptr, i32, i32)>
    llvm.store %first, %field : i32, !llvm.ptr
    %bytes = llvm.getelementptr %slot[8] : (!llvm.ptr) -> !llvm.ptr, i8
    llvm.store %b, %bytes : i32, !llvm.ptr
    %x = llvm.load %field : !llvm.ptr -> i32
    llvm.return %x : i32
  }
}
