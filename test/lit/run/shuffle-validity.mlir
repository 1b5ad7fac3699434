// RUN: run-kernel %s --kernel up --grid 1 --block 4 --arg 'i32[4]' | grep -x -- '-1 -1 0 1'
// RUN: oxide-translate --to-llvmir %s | tee %t.ll | grep 'call { i32, i1 } @llvm.nvvm.shfl.sync.up.i32p('
// RUN: oxide-translate --from-llvmir %t.ll | grep 'nvvm.shfl.sync up .* {return_value_and_is_valid}'

llvm.func @up(%out: !llvm.ptr) attributes {nvvm.kernel} {
  %lane = nvvm.read.ptx.sreg.tid.x : i32
  %mask = llvm.mlir.constant(15 : i32) : i32
  %two = llvm.mlir.constant(2 : i32) : i32
  %zero = llvm.mlir.constant(0 : i32) : i32
  %none = llvm.mlir.constant(-1 : i32) : i32
  %both = nvvm.shfl.sync up %mask, %lane, %two, %zero {return_value_and_is_valid} : i32 -> !llvm.struct<(i32, i1)>
  %value = llvm.extractvalue %both[0] : !llvm.struct<(i32, i1)>
  %is_valid = llvm.extractvalue %both[1] : !llvm.struct<(i32, i1)>
  %result = llvm.select %is_valid, %value, %none : i1, i32
  %place = llvm.getelementptr %out[%lane] : (!llvm.ptr, i32) -> !llvm.ptr, i32
  llvm.store %result, %place : i32, !llvm.ptr
  llvm.return
}
