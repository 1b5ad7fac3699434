; ARGS: --kernel k --grid 1 --block 1 --arg i32[1]=7 --arg i32[1]
; EXPECT: 7
; EXPECT: 7
; LLVM infers that `%flag` is read-only, and then has no instruction for an atomic load of it.
define ptx_kernel void @k(ptr noalias %flag, ptr noalias %out) {
  %o = load atomic i32, ptr %flag monotonic, align 4
  store i32 %o, ptr %out
  ret void
}
