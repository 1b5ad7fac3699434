; ARGS: --kernel k --arg f32[4]=iota
; EXPECT: 1 2 3 4
; An atomic add of a vector is a loop of 128-bit exchanges.
define ptx_kernel void @k(ptr %p) {
  %old = atomicrmw fadd ptr %p, <4 x float> splat (float 1.0) monotonic
  ret void
}
