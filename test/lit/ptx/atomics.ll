; An atomic keeps its ordering and its scope, which LLVM alone would drop from `atom`.
; RUN: oxide-ptxgen %s | oxide-filecheck %s --implicit-check-not=fence.

; CHECK-LABEL: .entry relaxed(
; CHECK: atom.relaxed.sys.global.add.u32
define ptx_kernel void @relaxed(ptr %p) {
  atomicrmw add ptr %p, i32 1 monotonic
  ret void
}

; CHECK-LABEL: .entry lock(
; CHECK: atom.acquire.gpu.global.exch.b32
; CHECK: atom.release.cta.global.and.b32
define ptx_kernel void @lock(ptr %p) {
  %old = atomicrmw xchg ptr %p, i32 1 syncscope("device") acquire
  atomicrmw and ptr %p, i32 %old syncscope("block") release
  ret void
}

; CHECK-LABEL: .entry sequential(
; CHECK: fence.sc.sys
; CHECK: atom.acq_rel.sys.global.max.u64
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

; The loop for 8 and 16 bits starts with a load that does not race.
; CHECK-LABEL: .entry one_byte(
; CHECK: ld.relaxed.gpu.global.b32
; CHECK: atom.relaxed.gpu.global.cas.b32
define ptx_kernel void @one_byte(ptr %p) {
  cmpxchg ptr %p, i8 1, i8 2 syncscope("device") monotonic monotonic
  ret void
}
