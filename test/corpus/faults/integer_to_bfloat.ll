; ARGS: --kernel k --arg u32:0x51bfffff --arg u16[1]
; EXPECT: 20131
; By way of f32, this number would round up to a tie, and then up again.
define ptx_kernel void @k(i32 %x, ptr %out) {
  %r = uitofp i32 %x to bfloat
  store bfloat %r, ptr %out
  ret void
}
