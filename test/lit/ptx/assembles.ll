; What NVPTX cannot compile by itself, or would print as PTX that ptxas refuses.
; REQUIRES: ptxas
; RUN: for arch in sm_75 sm_120; do oxide-ptxgen %s --arch=$arch --no-libdevice -o %t.ptx && ptxas -O1 -arch=$arch %t.ptx -o %t.cubin; done
; RUN: oxide-filecheck %s --implicit-check-not='.visible .func' < %t.ptx

; Statics that point to each other, to themselves, to a function, and from an odd offset.
; CHECK-DAG: .extern .global {{.*}} [[PING:ping[$_a-z0-9]*]][2];
; CHECK-DAG: .visible .global {{.*}} [[PING]][2] = {generic(pong{{.*}}), generic([[PING]])+8};
@ping = constant [2 x ptr] [ptr @pong, ptr getelementptr (i8, ptr @ping, i64 8)]
@pong = global <{i8, ptr, ptr}> <{i8 1, ptr @ping, ptr @"fib<u32>::call.1"}>
@"0 table" = constant [2 x ptr] [ptr @"fib<u32>::call.1", ptr @"fib<u32>::call 1"]

define i32 @"fib<u32>::call.1"(i32 %n) {
  %small = icmp ult i32 %n, 2
  br i1 %small, label %base, label %recurse
base:
  ret i32 %n
recurse:
  %n1 = sub i32 %n, 1
  %n2 = sub i32 %n, 2
  %a = call i32 @"fib<u32>::call.1"(i32 %n1)
  %b = call i32 @"fib<u32>::call.1"(i32 %n2)
  %product = xor i32 %a, %b
  %sum = mul i32 %product, %b
  ret i32 %sum
}

define i32 @"fib<u32>::call 1"(i32 %n) {
  ret i32 7
}

; CHECK-LABEL: .entry gr$c3$b6$c3$9fe$2e1(
; CHECK: .callprototype
define ptx_kernel void @"größe.1"(i32 %n, ptr %out) {
  %slot = getelementptr ptr, ptr @"0 table", i32 %n
  %callee = load volatile ptr, ptr %slot
  %result = call i32 %callee(i32 %n)
  store volatile i32 %result, ptr %out
  store volatile ptr @ping, ptr %out
  ret void
}

define i100 @odd(i100 %x, ptr %out) noinline {
  store volatile i100 %x, ptr %out
  %result = mul i100 %x, %x
  ret i100 %result
}

; CHECK-LABEL: .entry WARP_SZ$(
define ptx_kernel void @WARP_SZ(i128 %a, i128 %b, double %x, <2 x half> %h, ptr %out) {
  %narrow = trunc i128 %a to i100
  %c = call i100 @odd(i100 %narrow, ptr %out)
  %quotient = sdiv i128 %a, %b
  %remainder = urem i128 %a, %b
  %float = sitofp i128 %quotient to float
  %half = uitofp i100 %c to half
  %saturated = call i128 @llvm.fptosi.sat(double %x)
  %lanes = fptoui <2 x half> %h to <2 x i128>
  store volatile i128 %remainder, ptr %out
  store volatile float %float, ptr %out
  store volatile half %half, ptr %out
  store volatile i128 %saturated, ptr %out
  store volatile <2 x i128> %lanes, ptr %out
  ret void
}

; NVPTX's own `frem` divides, and so is not exact.
; CHECK-LABEL: .entry remainder(
; CHECK-NOT: cvt.rzi.f32.f32
define ptx_kernel void @remainder(float %x, float %y, ptr %out) {
  %remainder = frem float %x, %y
  store float %remainder, ptr %out
  ret void
}

; CHECK-LABEL: .entry exp(
define ptx_kernel void @exp(<2 x half> %h, bfloat %b, double %x, i32 %n, ptr %out) {
  %sines = call <2 x half> @llvm.sin(<2 x half> %h)
  %log = call bfloat @llvm.log(bfloat %b)
  %power = call double @llvm.powi(double %x, i32 %n)
  %exp = call double @llvm.exp(double %power)
  store volatile <2 x half> %sines, ptr %out
  store volatile bfloat %log, ptr %out
  store volatile double %exp, ptr %out
  ret void
}

declare i32 @memcmp(ptr, ptr, i64)
declare i32 @bcmp(ptr, ptr, i64)
declare i64 @strlen(ptr)
declare i32 @puts(ptr)
declare ptr @malloc(i64)
declare void @free(ptr)

; CHECK-LABEL: .entry strings(
; CHECK: vprintf
define ptx_kernel void @strings(ptr %a, ptr %b, ptr %out) {
  %len = call i64 @strlen(ptr %a)
  %copy = call ptr @malloc(i64 %len)
  call void @llvm.memmove(ptr %copy, ptr %a, i64 %len, i1 false)
  %order = call i32 @memcmp(ptr %copy, ptr %b, i64 %len)
  %differ = call i32 @bcmp(ptr %a, ptr %b, i64 %len)
  %status = call i32 @puts(ptr %copy)
  call void @free(ptr %copy)
  store volatile i32 %order, ptr %out
  store volatile i32 %differ, ptr %out
  store volatile i32 %status, ptr %out
  ret void
}

; CHECK-LABEL: .entry atomics(
define ptx_kernel void @atomics(ptr %p) {
  %a = atomicrmw nand ptr %p, i8 1 seq_cst
  %b = atomicrmw xchg ptr %p, i8 %a acquire
  %c = atomicrmw min ptr %p, i16 2 release
  %d = cmpxchg weak ptr %p, i16 %c, i16 3 seq_cst acquire
  %e = atomicrmw sub ptr %p, i64 4 acq_rel
  %f = atomicrmw fadd ptr %p, double 1.0 syncscope("block") monotonic
  %g = atomicrmw fmax ptr %p, float 1.0 syncscope("device") monotonic
  %h = atomicrmw xchg ptr %p, ptr %p monotonic
  %i = load atomic i8, ptr %p seq_cst, align 1
  store atomic i16 %c, ptr %p release, align 2
  ret void
}
