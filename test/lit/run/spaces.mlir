// A launch on a GPU cannot pass constant or shared memory. The CPU has only one kind.
// RUN: oxide-run %s --kernel k --arg 'f32[1]=3' --arg 'f32[1]' | tail -n 1 | grep -x 3
// RUN: exits 1 oxide-run %s --kernel k --arg 'f32[1]=3' --arg 'f32[1]' --device=virtual 2>&1 | oxide-filecheck %s
// CHECK: `k` takes a buffer in address space 4, but a launch on a GPU can pass only global memory
// CHECK: spaces.mlir:[[#@LINE+1]]
func.func @k(%a: memref<f32, 4>, %out: memref<f32>) attributes {gpu.kernel} {
  %v = memref.load %a[] : memref<f32, 4>
  memref.store %v, %out[] : memref<f32>
  return
}
