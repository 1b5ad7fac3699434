; Float functions that are not taken from a library.

; e^x = 2^n * 2^f, where n is x * log2(e) rounded and held to the normal exponents, and f is the
; rest. Adding 1.5 * 2^23 + 127 does the rounding, and leaves n's biased form in the low bits.
; log2(e) is in two parts, so that f is right to its last bit. Overflow, underflow and NaN all
; reach the result through f.
define internal float @__oxide_expf(float %x) alwaysinline {
  %rounded = call float @llvm.fma(float %x, float 0x3FF7154760000000, float 12583039.0)
  %above = call float @llvm.maxnum(float %rounded, float 12582913.0)
  %held = call float @llvm.minnum(float %above, float 12583166.0)
  %minus.n = fsub float 12583039.0, %held
  %f.high = call float @llvm.fma(float %x, float 0x3FF7154760000000, float %minus.n)
  %f = call float @llvm.fma(float %x, float 0x3E54AE0C00000000, float %f.high)
  %fraction = call float @llvm.nvvm.ex2.approx.ftz.f32(float %f)
  %bits = bitcast float %held to i32
  %exponent = shl i32 %bits, 23
  %scale = bitcast i32 %exponent to float
  %result = fmul float %fraction, %scale
  ret float %result
}

define internal float @__oxide_exp2f(float %x) alwaysinline {
  %result = call float @llvm.nvvm.ex2.approx.f32(float %x)
  ret float %result
}

; Square and multiply, from the lowest bit up, which rounds as native Rust's `powi` does.
define internal float @__oxide_powif(float %x, i32 %n) {
entry:
  %count = call i32 @llvm.abs(i32 %n, i1 false)
  br label %loop
loop:
  %square = phi float [%x, %entry], [%next.square, %loop]
  %product = phi float [1.0, %entry], [%next.product, %loop]
  %rest = phi i32 [%count, %entry], [%next.rest, %loop]
  %odd = trunc i32 %rest to i1
  %times = fmul float %product, %square
  %next.product = select i1 %odd, float %times, float %product
  %next.square = fmul float %square, %square
  %next.rest = lshr i32 %rest, 1
  %done = icmp eq i32 %next.rest, 0
  br i1 %done, label %exit, label %loop
exit:
  %negative = icmp slt i32 %n, 0
  %inverse = fdiv float 1.0, %next.product
  %result = select i1 %negative, float %inverse, float %next.product
  ret float %result
}

define internal double @__oxide_powi(double %x, i32 %n) {
entry:
  %count = call i32 @llvm.abs(i32 %n, i1 false)
  br label %loop
loop:
  %square = phi double [%x, %entry], [%next.square, %loop]
  %product = phi double [1.0, %entry], [%next.product, %loop]
  %rest = phi i32 [%count, %entry], [%next.rest, %loop]
  %odd = trunc i32 %rest to i1
  %times = fmul double %product, %square
  %next.product = select i1 %odd, double %times, double %product
  %next.square = fmul double %square, %square
  %next.rest = lshr i32 %rest, 1
  %done = icmp eq i32 %next.rest, 0
  br i1 %done, label %exit, label %loop
exit:
  %negative = icmp slt i32 %n, 0
  %inverse = fdiv double 1.0, %next.product
  %result = select i1 %negative, double %inverse, double %next.product
  ret double %result
}
