; ARGS: --kernel k --arg u8:1 --arg u16[1]
; EXPECT: 49024
; The signed i1 `true` is -1.0.
define ptx_kernel void @k(i8 %x, ptr %out) {
  %b = trunc i8 %x to i1
  %r = sitofp i1 %b to bfloat
  store bfloat %r, ptr %out
  ret void
}
