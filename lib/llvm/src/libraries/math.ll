; Float functions that are not taken from a library.

; e^x = 2^n * 2^f, where n is x * log2(e) rounded and held to the normal exponents, and f is the
; rest. Adding 1.5 * 2^23 + 127 does the rounding, and leaves n's biased form in the low bits.
; log2(e) is in two parts, so that f is right to its last bit. Overflow, underflow and NaN all
; reach the result through f.
define linkonce_odr float @__oxide_own_expf(float %x) alwaysinline {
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

define linkonce_odr float @__oxide_own_exp2f(float %x) alwaysinline {
  %result = call float @llvm.nvvm.ex2.approx.f32(float %x)
  ret float %result
}

; x = 2^n * (1 + f), with 1 + f from 2/3 to 4/3. Then ln(1 + f) = f + f^2 * p(f), for a minimax p.
define linkonce_odr float @__oxide_own_logf(float %x) alwaysinline {
  %subnormal = fcmp olt float %x, 0x3810000000000000
  %raised = fmul float %x, 8388608.0
  %normal = select i1 %subnormal, float %raised, float %x
  %lowered.by = select i1 %subnormal, float -23.0, float 0.0
  %bits = bitcast float %normal to i32
  %above.two.thirds = sub i32 %bits, u0x3F2AAAAB
  %exponent = and i32 %above.two.thirds, -8388608
  %near.one.bits = sub i32 %bits, %exponent
  %near.one = bitcast i32 %near.one.bits to float
  %f = fsub float %near.one, 1.0
  %shifted.n = sitofp i32 %exponent to float
  %n = call float @llvm.fma(float %shifted.n, float 0x3E80000000000000, float %lowered.by)
  %p7 = call float @llvm.fma(float 0xBFC07FE800000000, float %f, float 0x3FC1E68860000000)
  %p6 = call float @llvm.fma(float %p7, float %f, float 0xBFBF314760000000)
  %p5 = call float @llvm.fma(float %p6, float %f, float 0x3FC1ED6B00000000)
  %p4 = call float @llvm.fma(float %p5, float %f, float 0xBFC559DAE0000000)
  %p3 = call float @llvm.fma(float %p4, float %f, float 0x3FC99D0300000000)
  %p2 = call float @llvm.fma(float %p3, float %f, float 0xBFCFFFEF20000000)
  %p1 = call float @llvm.fma(float %p2, float %f, float 0x3FD5555060000000)
  %p0 = call float @llvm.fma(float %p1, float %f, float 0xBFE0000000000000)
  %f.p = fmul float %f, %p0
  %ln.near.one = call float @llvm.fma(float %f.p, float %f, float %f)
  %ln = call float @llvm.fma(float %n, float 0x3FE62E4300000000, float %ln.near.one)
  %zero = fcmp oeq float %x, 0.0
  %positive = fcmp ogt float %x, 0.0
  %infinite = fcmp oeq float %x, 0x7FF0000000000000
  %of.positive = select i1 %infinite, float %x, float %ln
  %of.other = select i1 %zero, float 0xFFF0000000000000, float 0x7FF8000000000000
  %result = select i1 %positive, float %of.positive, float %of.other
  ret float %result
}

; Below 0.6, x + x^3 * p(x^2), for a minimax p. From there on, 1 - 2 / (2^(2x * log2(e)) + 1).
define linkonce_odr float @__oxide_own_tanhf(float %x) alwaysinline {
  %size = call float @llvm.fabs(float %x)
  %square = fmul float %x, %x
  %p3 = call float @llvm.fma(float 0xBF7830B1A0000000, float %square, float 0x3F954DFE60000000)
  %p2 = call float @llvm.fma(float %p3, float %square, float 0xBFAB89ED20000000)
  %p1 = call float @llvm.fma(float %p2, float %square, float 0x3FC1109DC0000000)
  %p0 = call float @llvm.fma(float %p1, float %square, float 0xBFD55553E0000000)
  %square.p = fmul float %square, %p0
  %of.small = call float @llvm.fma(float %square.p, float %size, float %size)
  %exponent = fmul float %size, 0x4007154760000000
  %power = call float @llvm.nvvm.ex2.approx.ftz.f32(float %exponent)
  %divisor = fadd float %power, 1.0
  %inverse = call float @llvm.nvvm.rcp.approx.ftz.f(float %divisor)
  %of.large = call float @llvm.fma(float %inverse, float -2.0, float 1.0)
  %large = fcmp oge float %size, 0x3FE3333340000000
  %unsigned = select i1 %large, float %of.large, float %of.small
  %result = call float @llvm.copysign(float %unsigned, float %x)
  ret float %result
}

; |x|^y = 2^(y * log2|x|), with the logarithm as the sum of two floats, since y magnifies its error.
; |x| = 2^e * m, with m within a factor of sqrt(2) of 1. For u = 2(m - 1) / (m + 1),
; log2(m) = u * log2(e) + u^3 * q(u^2), for a minimax q. Then 2^g = 1 + g * p(g), for |g| up to 1/2.
define linkonce_odr float @__oxide_own_powf(float %x, float %y) alwaysinline {
  %size = call float @llvm.fabs(float %x)
  %subnormal = fcmp olt float %size, 0x3810000000000000
  %raised = fmul float %size, 8388608.0
  %normal = select i1 %subnormal, float %raised, float %size
  %lowered.by = select i1 %subnormal, float -23.0, float 0.0
  %bits = bitcast float %normal to i32
  %above.least = sub i32 %bits, u0x3F3504F3
  %exponent = and i32 %above.least, -8388608
  %m.bits = sub i32 %bits, %exponent
  %m = bitcast i32 %m.bits to float
  %shifted.e = sitofp i32 %exponent to float
  %e = call float @llvm.fma(float %shifted.e, float 0x3E80000000000000, float %lowered.by)

  %f = fsub float %m, 1.0
  %divisor = fadd float %m, 1.0
  %inverse = call float @llvm.nvvm.rcp.approx.ftz.f(float %divisor)
  %twice.f = fadd float %f, %f
  %u = fmul float %twice.f, %inverse
  %gap = fsub float %f, %u
  %twice.gap = fadd float %gap, %gap
  %minus.f = fsub float 1.0, %m
  %remainder = call float @llvm.fma(float %u, float %minus.f, float %twice.gap)
  %u.low = fmul float %remainder, %inverse

  %square = fmul float %u, %u
  %q2 = call float @llvm.fma(float 0x3F458E6200000000, float %square, float 0x3F6A5CC2A0000000)
  %q1 = call float @llvm.fma(float %q2, float %square, float 0x3F92776E60000000)
  %q0 = call float @llvm.fma(float %q1, float %square, float 0x3FBEC709E0000000)
  %square.q = fmul float %q0, %square
  %linear = call float @llvm.fma(float %u, float 0x3FF7154760000000, float %e)
  %linear.gap = fsub float %e, %linear
  %low.1 = call float @llvm.fma(float %u, float 0x3FF7154760000000, float %linear.gap)
  %slope = call float @llvm.fma(float %square.q, float 3.0, float 0x3FF7154760000000)
  %low.2 = call float @llvm.fma(float %u.low, float %slope, float %low.1)
  %low.3 = call float @llvm.fma(float %u, float 0x3E54AE0C00000000, float %low.2)
  %log.finite = call float @llvm.fma(float %square.q, float %u, float %linear)
  %log.gap = fsub float %linear, %log.finite
  %low.4 = call float @llvm.fma(float %square.q, float %u, float %log.gap)
  %log.low = fadd float %low.3, %low.4
  ; The logarithm of infinity or NaN is itself, and that of 0 is minus infinity.
  %finite = fcmp olt float %size, 0x7FF0000000000000
  %log.nonzero = select i1 %finite, float %log.finite, float %size
  %zero = fcmp oeq float %x, 0.0
  %log = select i1 %zero, float 0xFFF0000000000000, float %log.nonzero

  %product = fmul float %log, %y
  %rounded = fadd float %product, 12582912.0
  %minus.n = fsub float 12582912.0, %rounded
  %g.high = call float @llvm.fma(float %log, float %y, float %minus.n)
  %g = call float @llvm.fma(float %log.low, float %y, float %g.high)
  %p4 = call float @llvm.fma(float 0x3F241742C0000000, float %g, float 0x3F55F094A0000000)
  %p3 = call float @llvm.fma(float %p4, float %g, float 0x3F83B2DD80000000)
  %p2 = call float @llvm.fma(float %p3, float %g, float 0x3FAC6AF7A0000000)
  %p1 = call float @llvm.fma(float %p2, float %g, float 0x3FCEBFBDC0000000)
  %p0 = call float @llvm.fma(float %p1, float %g, float 0x3FE62E4300000000)
  %fraction = call float @llvm.fma(float %p0, float %g, float 1.0)
  ; 2^n comes as two normal factors, the first 2^64 or 2^-64, so that a subnormal is rounded once.
  %small = fcmp olt float %product, 0.0
  %first.bits = select i1 %small, i32 u0x1F800000, i32 u0x5F800000
  %first = bitcast i32 %first.bits to float
  %n.bits = bitcast float %rounded to i32
  %n.shifted = shl i32 %n.bits, 23
  %rest.shifted = sub i32 %n.shifted, %first.bits
  %second.bits = add i32 %rest.shifted, u0x7F000000
  %second = bitcast i32 %second.bits to float
  %scaled = fmul float %fraction, %first
  %in.range = fmul float %scaled, %second
  %product.size = call float @llvm.fabs(float %product)
  %extreme = fcmp ogt float %product.size, 152.0
  %limit = select i1 %small, float 0.0, float 0x7FF0000000000000
  %unsigned = select i1 %extreme, float %limit, float %in.range

  %is.one = fcmp oeq float %size, 1.0
  %of.size = select i1 %is.one, float 1.0, float %unsigned
  %whole = call float @llvm.trunc(float %y)
  %half = fmul float %y, 0.5
  %whole.half = call float @llvm.trunc(float %half)
  %integer = fcmp oeq float %whole, %y
  %uneven = fcmp one float %whole.half, %half
  %odd = and i1 %integer, %uneven
  %with.sign = call float @llvm.copysign(float %of.size, float %x)
  %signed = select i1 %odd, float %with.sign, float %of.size
  %negative = fcmp olt float %x, 0.0
  %negative.finite = and i1 %negative, %finite
  %fractional = xor i1 %integer, true
  %complex = and i1 %negative.finite, %fractional
  %real = select i1 %complex, float 0x7FF8000000000000, float %signed
  %y.zero = fcmp oeq float %y, 0.0
  %result = select i1 %y.zero, float 1.0, float %real
  ret float %result
}

; Square and multiply, from the lowest bit up, which rounds as native Rust's `powi` does.
define linkonce_odr float @__oxide_own_powif(float %x, i32 %n) {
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

define linkonce_odr double @__oxide_own_powi(double %x, i32 %n) {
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
