; An atomic keeps its ordering, which LLVM alone would drop from `atom`.
; RUN: oxide-ptxgen %s | oxide-filecheck %s --implicit-check-not=fence.

; CHECK-LABEL: .entry relaxed(
; CHECK: atom.global.add.u32
define ptx_kernel void @relaxed(ptr %p) {
  atomicrmw add ptr %p, i32 1 monotonic
  ret void
}

; CHECK-LABEL: .entry lock(
; CHECK: atom.global.exch.b32
; CHECK-NEXT: fence.{{acquire|acq_rel}}.gpu
; CHECK: fence.{{release|acq_rel}}.cta
; CHECK-NEXT: atom.global.and.b32
define ptx_kernel void @lock(ptr %p) {
  %old = atomicrmw xchg ptr %p, i32 1 syncscope("device") acquire
  atomicrmw and ptr %p, i32 %old syncscope("block") release
  ret void
}

; CHECK-LABEL: .entry sequential(
; CHECK: fence.sc.sys
; CHECK-NEXT: atom.global.max.u64
; CHECK-NEXT: fence.{{acquire|acq_rel}}.sys
define ptx_kernel void @sequential(ptr %p) {
  atomicrmw umax ptr %p, i64 1 seq_cst
  ret void
}

; CHECK-LABEL: .entry compiler_fence(
; CHECK: fence.sc.cta
define ptx_kernel void @compiler_fence() {
  fence syncscope("singlethread") seq_cst
  ret void
}
