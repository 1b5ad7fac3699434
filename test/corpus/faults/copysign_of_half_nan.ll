; ARGS: --kernel k --arg u16[2]=0xfe05,0
; EXPECT: 32261 0
; `copysign` of a half keeps a NaN's payload.
define ptx_kernel void @k(ptr %p) {
  %q = getelementptr half, ptr %p, i64 1
  %a = load volatile half, ptr %p
  %b = load volatile half, ptr %q
  %r = call half @llvm.copysign(half %a, half %b)
  store half %r, ptr %p
  ret void
}
