// What `mlir-opt-22 loops.mlir --allow-unregistered-dialect --mlir-print-op-generic` prints.
#map = affine_map<() -> (-4)>
#map1 = affine_map<() -> (10)>
#map2 = affine_map<(d0) -> (d0)>
#map3 = affine_map<()[s0] -> (s0, 3)>
#map4 = affine_map<(d0)[s0] -> (d0, s0)>
#map5 = affine_map<()[s0] -> (s0)>
"builtin.module"() ({
  "func.func"() <{function_type = (index, f32, i32, tensor<4xf32>, memref<4xf32>, !gpu.async.token) -> (), sym_name = "f"}> ({
  ^bb0(%arg0: index, %arg1: f32, %arg2: i32, %arg3: tensor<4xf32>, %arg4: memref<4xf32>, %arg5: !gpu.async.token):
    "affine.for"() <{lowerBoundMap = #map, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = #map1}> ({
    ^bb0(%arg54: index):
      "affine.yield"() : () -> ()
    }) {note} : () -> ()
    %0 = "affine.for"(%arg0, %arg0, %arg0, %arg1) <{lowerBoundMap = #map4, operandSegmentSizes = array<i32: 2, 1, 1>, step = 2 : index, upperBoundMap = #map5}> ({
    ^bb0(%arg51: index, %arg52: f32):
      "affine.for"(%arg51, %arg0) <{lowerBoundMap = #map2, operandSegmentSizes = array<i32: 1, 1, 0>, step = 1 : index, upperBoundMap = #map3}> ({
      ^bb0(%arg53: index):
        "affine.yield"() : () -> ()
      }) : (index, index) -> ()
      "affine.yield"(%arg52) : (f32) -> ()
    }) : (index, index, index, f32) -> f32
    %1 = "linalg.generic"(%arg3, %arg3) <{doc = "copy", indexing_maps = [#map2, #map2], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg49: f32, %arg50: f32):
      "linalg.yield"(%arg49) : (f32) -> ()
    }) {note} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    "linalg.generic"(%arg4) <{indexing_maps = [#map2], iterator_types = [#linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 0, 1>}> ({
    ^bb0(%arg48: f32):
      "linalg.yield"(%arg48) : (f32) -> ()
    }) : (memref<4xf32>) -> ()
    "gpu.launch"(%arg0, %arg0, %arg0, %arg0, %arg0, %arg0) <{operandSegmentSizes = array<i32: 0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0>}> ({
    ^bb0(%arg34: index, %arg35: index, %arg36: index, %arg37: index, %arg38: index, %arg39: index, %arg40: index, %arg41: index, %arg42: index, %arg43: index, %arg44: index, %arg45: index):
      %4 = "gpu.all_reduce"(%arg1) <{uniform}> ({
      ^bb0(%arg46: f32, %arg47: f32):
        "gpu.yield"(%arg47) : (f32) -> ()
      }) : (f32) -> f32
      "gpu.terminator"() : () -> ()
    }) {workgroup_attributions = 0 : i64} : (index, index, index, index, index, index) -> ()
    %2 = "gpu.launch"(%arg5, %arg0, %arg0, %arg0, %arg0, %arg0, %arg0, %arg0, %arg0, %arg0, %arg2) <{function = @k, module = @m, operandSegmentSizes = array<i32: 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1>}> ({
    ^bb0(%arg13: index, %arg14: index, %arg15: index, %arg16: index, %arg17: index, %arg18: index, %arg19: index, %arg20: index, %arg21: index, %arg22: index, %arg23: index, %arg24: index, %arg25: index, %arg26: index, %arg27: index, %arg28: index, %arg29: index, %arg30: index, %arg31: memref<4xf32, 3>, %arg32: memref<8xf32, 3>, %arg33: memref<4xf32, 5>):
      "other.use"(%arg13, %arg14, %arg15, %arg16, %arg17, %arg18, %arg19, %arg20, %arg21, %arg22, %arg23, %arg24) : (index, index, index, index, index, index, index, index, index, index, index, index) -> ()
      "other.use"(%arg25, %arg26, %arg27, %arg28, %arg29, %arg30, %arg32, %arg33) : (index, index, index, index, index, index, memref<8xf32, 3>, memref<4xf32, 5>) -> ()
      "gpu.terminator"() : () -> ()
    }) {note, workgroup_attributions = 2 : i64} : (!gpu.async.token, index, index, index, index, index, index, index, index, index, i32) -> !gpu.async.token
    "scf.parallel"(%arg0, %arg0, %arg0) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>}> ({
    ^bb0(%arg12: index):
      "scf.reduce"() : () -> ()
    }) : (index, index, index) -> ()
    %3:2 = "scf.parallel"(%arg0, %arg0, %arg0, %arg0, %arg0, %arg0, %arg1, %arg2) <{operandSegmentSizes = array<i32: 2, 2, 2, 2>}> ({
    ^bb0(%arg6: index, %arg7: index):
      "scf.reduce"(%arg1, %arg2) ({
      ^bb0(%arg10: f32, %arg11: f32):
        "scf.reduce.return"(%arg10) : (f32) -> ()
      }, {
      ^bb0(%arg8: i32, %arg9: i32):
        "scf.reduce.return"(%arg9) : (i32) -> ()
      }) : (f32, i32) -> ()
    }) : (index, index, index, index, index, index, f32, i32) -> (f32, i32)
    "func.return"() : () -> ()
  }) : () -> ()
}) {gpu.container_module} : () -> ()
