; What every kernel's PTX has, and what it has not.
; RUN: oxide-ptxgen %s | oxide-filecheck %s --check-prefixes=CHECK,FUSED --implicit-check-not=.local --implicit-check-not=.func --implicit-check-not=.loc --implicit-check-not='.b8 message'
; RUN: oxide-ptxgen %s --no-fma | oxide-filecheck %s --check-prefixes=CHECK,APART
; RUN: oxide-ptxgen %s -o %t && oxide-ptxgen %s | cmp - %t

; RUN: for arch in sm_75 sm_90a sm_100 sm_120f; do oxide-ptxgen %s --arch=$arch; done | oxide-filecheck %s --check-prefix=ARCH
; ARCH:      .version 8.0
; ARCH-NEXT: .target sm_75
; ARCH:      .version 8.0
; ARCH-NEXT: .target sm_90a
; ARCH:      .version 8.6
; ARCH-NEXT: .target sm_100
; ARCH:      .version 8.8
; ARCH-NEXT: .target sm_120f
; RUN: exits 2 oxide-ptxgen %s --arch=sm_70 2>&1 | oxide-filecheck %s --check-prefix=OLD
; OLD: expected one of sm_75, sm_80,

@message = constant [8 x i8] c"too long"
declare void @__oxide_panic(ptr, i64, i32, i32, ptr, i64) noreturn
declare void @__oxide_panic_fmt(ptr, i64, i32, i32, ptr, ptr) noreturn
declare void @__oxide_panic_write(ptr, i64)

define void @formatter(ptr %arguments) {
  call void @__oxide_panic_write(ptr @message, i64 8)
  ret void
}

define float @helper(float %a, float %x, float %y) {
  %product = fmul float %a, %x
  %sum = fadd float %product, %y
  ret float %sum
}

; CHECK: .target sm_90
; CHECK-LABEL: .visible .entry axpy(
; CHECK: .maxntid 256
; CHECK-DAG: ld.global.nc.b32
; FUSED-DAG: fma.rn.f32
; APART-DAG: mul.rn.f32
; APART-DAG: add.rn.f32
; CHECK-DAG: st.global.b32
; CHECK-DAG: trap;
define ptx_kernel void @axpy(i32 %case, float %a, ptr noalias readonly %x, ptr noalias %y) "nvvm.maxntid"="256" {
  %arguments = alloca i32
  switch i32 %case, label %work [i32 1, label %plain  i32 2, label %formatted]
plain:
  call void @__oxide_panic(ptr @message, i64 8, i32 1, i32 1, ptr @message, i64 8)
  unreachable
formatted:
  store i32 %case, ptr %arguments
  call void @__oxide_panic_fmt(ptr @message, i64 8, i32 1, i32 1, ptr @formatter, ptr %arguments)
  unreachable
work:
  %from = load float, ptr %x
  %old = load float, ptr %y
  %new = call float @helper(float %a, float %from, float %old)
  store float %new, ptr %y
  ret void
}
