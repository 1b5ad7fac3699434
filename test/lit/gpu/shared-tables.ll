; RUN: oxide-translate --from-llvmir %s | oxide-opt -passes=fill-shared-tables | oxide-filecheck %s
; RUN: run-kernel %s --kernel k --block 2 --arg 'i32[2]' | grep -x '10 21'

@front = internal addrspace(3) global [2 x i32] undef
@back = internal addrspace(3) global [2 x i32] undef
; CHECK: llvm.mlir.global internal @tiles() {addr_space = 3 : i32, alignment = 8 : i64}
@tiles = internal constant [2 x ptr] [ptr addrspacecast (ptr addrspace(3) @front to ptr), ptr addrspacecast (ptr addrspace(3) @back to ptr)]

; CHECK-LABEL: llvm.func @k(
; CHECK: llvm.cond_br
; CHECK: llvm.mlir.addressof @front
; CHECK: llvm.store
; CHECK: llvm.mlir.addressof @back
; CHECK: llvm.store
; CHECK: nvvm.barrier0
define ptx_kernel void @k(ptr %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %in.front = getelementptr i32, ptr addrspace(3) @front, i32 %t
  %in.back = getelementptr i32, ptr addrspace(3) @back, i32 %t
  %ten = add i32 %t, 10
  %twenty = add i32 %t, 20
  store i32 %ten, ptr addrspace(3) %in.front
  store i32 %twenty, ptr addrspace(3) %in.back
  %entry = getelementptr ptr, ptr @tiles, i32 %t
  %tile = load ptr, ptr %entry
  %own = getelementptr i32, ptr %tile, i32 %t
  %value = load i32, ptr %own
  %slot = getelementptr i32, ptr %out, i32 %t
  store i32 %value, ptr %slot
  ret void
}
