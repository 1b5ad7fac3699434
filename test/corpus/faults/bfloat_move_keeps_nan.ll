; ARGS: --kernel k --arg u16[2]=0x7f81,0
; EXPECT: 32641 32641
; A move of a bfloat keeps a signalling NaN.
define ptx_kernel void @k(ptr %p) {
  %q = getelementptr bfloat, ptr %p, i64 1
  %a = load volatile bfloat, ptr %p
  %b = load volatile bfloat, ptr %q
  %t = fcmp ult bfloat %a, %b
  %r = select i1 %t, bfloat %a, bfloat %b
  store bfloat %r, ptr %q
  ret void
}
