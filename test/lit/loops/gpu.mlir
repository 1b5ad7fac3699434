// The host's and the kernels' gpu ops, on both devices.

// RUN: oxide-run %s | oxide-filecheck %s
// RUN: oxide-run %s --device=virtual | oxide-filecheck %s
// RUN: oxide-ptxgen %s | oxide-filecheck %s --check-prefix=PTX
// RUN: not oxide-run %s --call too_many_threads 2>&1 | grep 'cannot launch .*a block has at most 1024 threads'
// RUN: not oxide-run %s --call freed_twice --device=virtual 2>&1 | grep 'gpu.dealloc of a buffer that'

// PTX: .entry reverse(
// PTX: .entry second_reverse(

!m = memref<40xi64>

module attributes {gpu.container_module} {
  gpu.module @first {
    gpu.func @reverse(%m: !m) workgroup(%shared: memref<40xi64, #gpu.address_space<workgroup>>)
        private(%own: memref<1xi64, #gpu.address_space<private>>) kernel {
      %i = gpu.thread_id x
      %x = memref.load %m[%i] : !m
      %number = arith.index_cast %i : index to i64
      %sum = arith.addi %x, %number : i64
      affine.store %sum, %own[0] : memref<1xi64, #gpu.address_space<private>>
      %again = affine.load %own[0] : memref<1xi64, #gpu.address_space<private>>
      affine.store %again, %shared[39 - %i] : memref<40xi64, #gpu.address_space<workgroup>>
      gpu.barrier
      %y = memref.load %shared[%i] : memref<40xi64, #gpu.address_space<workgroup>>
      memref.store %y, %m[%i] : !m
      gpu.return
    }
  }
  gpu.module @second {
    gpu.func @reverse(%m: !m, %half: f16) kernel {
      %i = gpu.global_id x
      %x = memref.load %m[%i] : !m
      %of_warp = gpu.subgroup_reduce add %x : (i64) -> i64
      %of_four = gpu.subgroup_reduce minsi %x cluster(size = 4, stride = 2) : (i64) -> i64
      %of_block = gpu.all_reduce add %x {} : (i64) -> i64
      %lane = gpu.lane_id
      affine.if affine_set<(i) : (i - 35 == 0)>(%i) {
        gpu.printf "lane %lld: %lld %lld %lld %.1f\n", %lane, %of_warp, %of_four, %of_block, %half : index, i64, i64, i64, f16
      }
      gpu.return
    }
  }

  // CHECK: lane 3: 828 100 4780 1.5
  // CHECK-NEXT: 139
  func.func @main() -> i64 {
    %c1 = arith.constant 1 : index
    %c40 = arith.constant 40 : index
    %hundred = arith.constant 100 : i64
    %half = arith.constant 1.5 : f16
    %start = gpu.wait async
    %device, %allocated = gpu.alloc async [%start] () : !m
    %set = gpu.memset async [%allocated] %device, %hundred : !m, i64
    %ran = gpu.launch_func async [%set] @first::@reverse blocks in (%c1, %c1, %c1) threads in (%c40, %c1, %c1) args(%device : !m)
    gpu.wait [%ran]
    gpu.launch_func @second::@reverse blocks in (%c1, %c1, %c1) threads in (%c40, %c1, %c1) args(%device : !m, %half : f16)
    %host = memref.alloca() : !m
    gpu.memcpy %host, %device : !m, !m
    gpu.dealloc %device : !m
    %first = affine.load %host[0] : !m
    return %first : i64
  }

  func.func @too_many_threads() {
    %c1 = arith.constant 1 : index
    %c40 = arith.constant 40 : index
    %m = gpu.alloc () : !m
    gpu.launch_func @first::@reverse blocks in (%c1, %c1, %c1) threads in (%c40, %c40, %c1) args(%m : !m)
    return
  }

  func.func @freed_twice() {
    %m = gpu.alloc () : !m
    gpu.dealloc %m : !m
    gpu.dealloc %m : !m
    return
  }
}
