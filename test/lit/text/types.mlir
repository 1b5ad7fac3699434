// RUN: %roundtrip | oxide-filecheck %s

// CHECK-LABEL: @scalars
// CHECK-SAME: (i1, i0, i1024, si8, ui64, index, f16, bf16, f32, f64, f8E4M3FNUZ, none)
func.func private @scalars(i1, i0, i1024, si8, ui64, index, f16, bf16, f32, f64, f8E4M3FNUZ, none)

// CHECK-LABEL: @dimensions_are_split_from_the_element
// CHECK-SAME: (memref<300x100xf32>, memref<0xf32>, memref<4x?xi8>, memref<f32>, memref<*xf32, 3>, vector<2x3xindex>)
func.func private @dimensions_are_split_from_the_element(
  memref<300x100xf32>, memref<0xf32>, memref<4 x ? x i8>, memref<f32>, memref<*xf32, 3>, vector<2x3xindex>)

// CHECK-LABEL: @defaults_are_dropped
// CHECK-SAME: (memref<4xf32>, memref<4xf32, strided<[1]>>, !llvm.ptr)
func.func private @defaults_are_dropped(
  memref<4xf32, affine_map<(i) -> (i)>, 0>, memref<4xf32, strided<[1], offset: 0>>, !llvm.ptr<0>)

// CHECK-LABEL: @layouts
// CHECK-SAME: (memref<4x4xf32, strided<[?, -1], offset: ?>, 1>, memref<4xf32, #map>)
func.func private @layouts(memref<4x4xf32, strided<[?, -1], offset: ?>, 1>, memref<4xf32, affine_map<(i)[n] -> (i + n)>>)

// CHECK-LABEL: @functions
// CHECK-SAME: ((i32) -> i32, () -> (), () -> (() -> i1)) -> ((i8) -> (i8, i8))
func.func private @functions((i32) -> (i32), () -> (), () -> (() -> i1)) -> ((i8) -> (i8, i8))

// CHECK-LABEL: @nested_llvm_types_drop_their_prefix
// CHECK-SAME: (!llvm.struct<"a b", packed (array<2 x ptr<3>>, struct<()>)>, !llvm.struct<"hidden", opaque>)
func.func private @nested_llvm_types_drop_their_prefix(
  !llvm.struct<"a b", packed (!llvm.array<2x!llvm.ptr<3>>, struct<()>)>, !llvm.struct<"hidden", opaque>)

// CHECK-LABEL: @nested_carried_types_need_no_prefix
// CHECK-SAME: (!llvm.array<2 x !llvm.target<"a", i32, 1>>, !llvm.func<!llvm.token (!llvm.ppc_fp128)>)
func.func private @nested_carried_types_need_no_prefix(!llvm.array<2 x target<"a", i32, 1>>, !llvm.func<token (ppc_fp128)>)

!pair = tuple<complex<f32>, i1>
// CHECK-LABEL: @aliases_are_resolved(tuple<complex<f32>, i1>)
func.func private @aliases_are_resolved(!pair)
