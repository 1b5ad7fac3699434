; ARGS: --kernel k --arg u64[2]=1,0
; EXPECT: 1 0
; A sequentially consistent load and store of 128 bits.
@cell = internal addrspace(3) global i128 undef, align 16
define ptx_kernel void @k(ptr %p) {
  %v = load i128, ptr %p
  store atomic i128 %v, ptr addrspace(3) @cell seq_cst, align 16
  %w = load atomic i128, ptr addrspace(3) @cell seq_cst, align 16
  store i128 %w, ptr %p
  ret void
}
