; ARGS: --kernel k --arg u16[3]=0x3fa0,0x5954,0x4020
; EXPECT: 22917 22868 16416
; The product is a tie, and the addend is too small to show in f32.
define ptx_kernel void @k(ptr %p) {
  %pb = getelementptr bfloat, ptr %p, i64 1
  %pc = getelementptr bfloat, ptr %p, i64 2
  %a = load bfloat, ptr %p
  %b = load bfloat, ptr %pb
  %c = load bfloat, ptr %pc
  %r = call bfloat @llvm.fma(bfloat %a, bfloat %b, bfloat %c)
  store bfloat %r, ptr %p
  ret void
}
