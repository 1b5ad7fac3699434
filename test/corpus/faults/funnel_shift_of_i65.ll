; ARGS: --kernel k --arg u64[2]=1,0 --arg u64:3
; EXPECT: 8 0
; A funnel shift of an odd width over 64, by a variable amount.
define ptx_kernel void @k(ptr %p, i64 %amount) {
  %w = load i128, ptr %p
  %x = trunc i128 %w to i65
  %m = zext i64 %amount to i65
  %n = mul i65 %m, %x
  %r = call i65 @llvm.fshl(i65 %x, i65 %x, i65 %n)
  %z = zext i65 %r to i128
  store i128 %z, ptr %p
  ret void
}
