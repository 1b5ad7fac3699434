; ARGS: --kernel k --arg u64[1]
; EXPECT: 111
; The padding after a pointer in an initialiser is kept.
@t = internal addrspace(1) global i8 0
@g = internal addrspace(1) global { i128, ptr, i128 } { i128 1, ptr addrspacecast (ptr addrspace(1) @t to ptr), i128 111 }
define ptx_kernel void @k(ptr %out) {
  %v = load volatile i64, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @g, i64 32)
  store i64 %v, ptr %out
  ret void
}
