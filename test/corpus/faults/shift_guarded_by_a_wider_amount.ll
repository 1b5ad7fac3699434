; ARGS: --kernel k --arg u32:1 --arg u64:0x100000000 --arg u32[1]
; EXPECT: 0
; The guard tests 64 bits of an amount of which the shift reads 32.
define ptx_kernel void @k(i32 %x, i64 %wide, ptr %out) {
  %n = trunc i64 %wide to i32
  %s = shl i32 %x, %n
  %t = icmp ult i64 %wide, 32
  %r = select i1 %t, i32 %s, i32 0
  store i32 %r, ptr %out
  ret void
}
