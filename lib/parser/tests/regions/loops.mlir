// MLIR 22 reads this, and Oxide prints it the same but for the names of the values.
#map = affine_map<(d0)[s0] -> (d0, s0)>
#map1 = affine_map<(d0) -> (d0)>
#map2 = affine_map<()[s0] -> (s0, 3)>
module attributes {gpu.container_module} {
  "func.func"() <{function_type = (index, f32, i32, tensor<4xf32>, memref<4xf32>, !gpu.async.token) -> (), sym_name = "f"}> ({
  ^bb0(%arg0: index, %arg1: f32, %arg2: i32, %arg3: tensor<4xf32>, %arg4: memref<4xf32>, %arg5: !gpu.async.token):
    affine.for %i = -4 to 10 {
    } {note}
    %0 = affine.for %i = max #map(%arg0)[%arg0] to %arg0 step 2 iter_args(%sum = %arg1) -> (f32) {
      affine.for %j = #map1(%i) to min #map2()[%arg0] {
      }
      affine.yield %sum : f32
    }
    %1 = linalg.generic {doc = "copy", indexing_maps = [#map1, #map1], iterator_types = ["parallel"]} ins(%arg3 : tensor<4xf32>) outs(%arg3 : tensor<4xf32>) attrs = {note} {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<4xf32>
    linalg.generic {indexing_maps = [#map1], iterator_types = ["reduction"]} outs(%arg4 : memref<4xf32>) {
    ^bb0(%out: f32):
      linalg.yield %out : f32
    }
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %arg0, %gy = %arg0, %gz = %arg0) threads(%tx, %ty, %tz) in (%sx = %arg0, %sy = %arg0, %sz = %arg0) {
      %sum = gpu.all_reduce %arg1 uniform {
      ^bb0(%lhs: f32, %rhs: f32):
        "gpu.yield"(%rhs) : (f32) -> ()
      } : (f32) -> f32
      gpu.terminator
    }
    %2 = gpu.launch async [%arg5] clusters(%cx, %cy, %cz) in (%nx = %arg0, %ny = %arg0, %nz = %arg0) blocks(%bx, %by, %bz) in (%gx = %arg0, %gy = %arg0, %gz = %arg0) threads(%tx, %ty, %tz) in (%sx = %arg0, %sy = %arg0, %sz = %arg0) dynamic_shared_memory_size %arg2 module(@m) function(@k) workgroup(%a : memref<4xf32, 3>, %b : memref<8xf32, 3>) private(%c : memref<4xf32, 5>) {
      "other.use"(%bx, %by, %bz, %tx, %ty, %tz, %gx, %gy, %gz, %sx, %sy, %sz) : (index, index, index, index, index, index, index, index, index, index, index, index) -> ()
      "other.use"(%cx, %cy, %cz, %nx, %ny, %nz, %b, %c) : (index, index, index, index, index, index, memref<8xf32, 3>, memref<4xf32, 5>) -> ()
      gpu.terminator
    } {note}
    scf.parallel (%i) = (%arg0) to (%arg0) step (%arg0) {
    }
    %3:2 = scf.parallel (%i, %j) = (%arg0, %arg0) to (%arg0, %arg0) step (%arg0, %arg0) init (%arg1, %arg2) -> (f32, i32) {
      scf.reduce (%arg1, %arg2 : f32, i32) {
      ^bb0(%lhs: f32, %rhs: f32):
        scf.reduce.return %lhs : f32
      }, {
      ^bb0(%lhs: i32, %rhs: i32):
        scf.reduce.return %rhs : i32
      }
    }
    "func.return"() : () -> ()
  }) : () -> ()
}
