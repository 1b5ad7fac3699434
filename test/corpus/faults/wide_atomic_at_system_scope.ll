; ARGS: --kernel k --arg u64[2]=1,0
; EXPECT: 1 0
; An atomic of 128 bits at system scope needs PTX 8.4.
define ptx_kernel void @k(ptr %p) {
  %old = cmpxchg ptr %p, i128 0, i128 5 monotonic monotonic
  ret void
}
