// RUN: oxide-opt %s -passes=pin-loop-starts --verify-each -o %t.mlir
// RUN: oxide-filecheck %s < %t.mlir
// RUN: run-kernel %t.mlir --kernel strided --arg 'i32[20]=iota' --arg i64:3 --arg i64:5 --arg 'i32[1]' | tail -1 | grep -x 42

// CHECK-LABEL: @strided
// CHECK: %[[OFFSET:.*]] = nvvm.opaque_copy %{{.*}} : i64
// CHECK: %[[START:.*]] = llvm.getelementptr %arg0[%[[OFFSET]]]
// CHECK: llvm.br ^bb1(%[[START]],
llvm.func @strided(%data: !llvm.ptr, %first: i64, %stride: i64, %out: !llvm.ptr) attributes {nvvm.kernel} {
  %zero = llvm.mlir.constant(0 : i32) : i32
  %start = llvm.getelementptr %data[%first] : (!llvm.ptr, i64) -> !llvm.ptr, i32
  %end = llvm.getelementptr %data[20] : (!llvm.ptr) -> !llvm.ptr, i32
  llvm.br ^loop(%start, %zero : !llvm.ptr, i32)
^loop(%at: !llvm.ptr, %sum: i32):
  %value = llvm.load %at : !llvm.ptr -> i32
  %total = llvm.add %sum, %value : i32
  %next = llvm.getelementptr %at[%stride] : (!llvm.ptr, i64) -> !llvm.ptr, i32
  %more = llvm.icmp "ult" %next, %end : !llvm.ptr
  llvm.cond_br %more, ^loop(%next, %total : !llvm.ptr, i32), ^done
^done:
  llvm.store %total, %out : i32, !llvm.ptr
  llvm.return
}

// CHECK-LABEL: @leaves_a_constant_stride
// CHECK-NOT: nvvm.opaque_copy
llvm.func @leaves_a_constant_stride(%data: !llvm.ptr, %first: i64) attributes {nvvm.kernel} {
  %start = llvm.getelementptr %data[%first] : (!llvm.ptr, i64) -> !llvm.ptr, i32
  llvm.br ^loop(%start : !llvm.ptr)
^loop(%at: !llvm.ptr):
  %more = llvm.load %at : !llvm.ptr -> i1
  %next = llvm.getelementptr %at[1] : (!llvm.ptr) -> !llvm.ptr, i32
  llvm.cond_br %more, ^loop(%next : !llvm.ptr), ^done
^done:
  llvm.return
}

// CHECK-LABEL: @leaves_a_start_from_either_of_two_parameters
// CHECK-NOT: nvvm.opaque_copy
llvm.func @leaves_a_start_from_either_of_two_parameters(%a: !llvm.ptr, %b: !llvm.ptr, %is_a: i1, %stride: i64) attributes {nvvm.kernel} {
  llvm.cond_br %is_a, ^chosen(%a : !llvm.ptr), ^other
^other:
  llvm.br ^chosen(%b : !llvm.ptr)
^chosen(%start: !llvm.ptr):
  llvm.br ^loop(%start : !llvm.ptr)
^loop(%at: !llvm.ptr):
  %more = llvm.load %at : !llvm.ptr -> i1
  %next = llvm.getelementptr %at[%stride] : (!llvm.ptr, i64) -> !llvm.ptr, i32
  llvm.cond_br %more, ^loop(%next : !llvm.ptr), ^done
^done:
  llvm.return
}
