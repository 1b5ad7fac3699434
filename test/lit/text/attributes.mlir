// RUN: %roundtrip | oxide-filecheck %s

// CHECK-DAG: #[[DIFFERENCE:map[0-9]*]] = affine_map<(d0, d1)[s0] -> (d0 - (d1 - s0), -d0 floordiv 2, -(d0 floordiv 2), d0 - 3)>
// CHECK-DAG: #[[PRODUCT:map[0-9]*]] = affine_map<(d0)[s0] -> ((d0 + 1) * s0 mod (s0 * 2))>

// CHECK-LABEL: @integers
// CHECK-SAME: {a = -1 : i8, b = 255 : ui8, c = 7 : i64, d = true, e = 255 : index, f = -170141183460469231731687303715884105728 : i128}
func.func private @integers() attributes {
  a = 255 : i8, b = 255 : ui8, c = 7, d = 1 : i1, e = 0xFF : index, f = 0x80000000000000000000000000000000 : i128}

// CHECK-LABEL: @floats_keep_every_bit
// CHECK-SAME: {a = 1.000000e-01 : f32, b = 1.23456789e+00 : f64, c = 0x7FC00001 : f32, d = -0.000000e+00 : f16, e = 1.6777216e+07 : f32, f = 0x7F80 : bf16}
func.func private @floats_keep_every_bit() attributes {
  a = 0.1 : f32, b = 1.23456789, c = 0x7FC00001 : f32, d = -0.0 : f16, e = 16777217.0 : f32, f = 1.0e40 : bf16}

// Ties go to even, and what is too large becomes infinity, NaN or the largest number.
// CHECK-LABEL: @narrow_floats_are_rounded
// CHECK-SAME: a = dense<[2.000000e+00, 4.000000e+00, -6.000000e+00]> : vector<3xf4E2M1FN>,
// CHECK-SAME: b = dense<[0.000000e+00, 2.400000e+02, 0x80]> : vector<3xf8E4M3FNUZ>,
// CHECK-SAME: c = 0xF8 : f8E4M3, d = 4.000000e+00 : f8E8M0FNU, e = 9.997559e-02 : tf32
func.func private @narrow_floats_are_rounded() attributes {
  a = dense<[2.5, 3.5, -100.0]> : vector<3xf4E2M1FN>, b = dense<[-0.0, 247.0, 248.0]> : vector<3xf8E4M3FNUZ>,
  c = -1000.0 : f8E4M3, d = 3.0 : f8E8M0FNU, e = 0.1 : tf32}

// CHECK-LABEL: @"names and strings \22are\22 escaped"
// CHECK-SAME: {"a key" = "tab\09quote\22slash\\\C3\A9", b = @outer::@"in ner"}
func.func private @"names and strings \"are\" escaped"() attributes {"a key" = "tab\tquote\"slash\\é", b = @outer::@"in ner"}

// CHECK-LABEL: @keywords_are_not_reserved
// CHECK-SAME: {call, dense = 1 : i64, i32, index = 2 : i64, llvm.return = 3 : i64, loc}
func.func private @keywords_are_not_reserved() attributes {call, index = 2, i32, dense = 1, llvm.return = 3, loc}

// CHECK-LABEL: @keys_are_not_types
// CHECK-SAME: {i032, i32}
func.func private @keys_are_not_types() attributes {i32, i032}

// CHECK-LABEL: @arrays
// CHECK-SAME: {a = [1, 2 : i32, [unit, f32]], b = array<i1: true, false>, c = array<f32: 1.500000e+00>, d = array<i64>, e = array<ui1: true>}
func.func private @arrays() attributes {a = [1, 2 : i32, [unit, f32]], b = array<i1: true, false>, c = array<f32: 1.5>, d = array<i64>, e = array<ui1: true>}

// CHECK-LABEL: @elements
// CHECK-SAME{LITERAL}: a = dense<[[1, 2], [3, -1]]> : tensor<2x2xi8>, b = dense<7> : vector<2xi4>,
// CHECK-SAME: c = dense<[1.000000e+00, 2.000000e+00]> : tensor<2xf32>, d = dense<> : tensor<0xi8>,
// CHECK-SAME: e = dense<[true, false, true]> : vector<3xi1>, f = dense<(1, 2)> : tensor<3xcomplex<i8>>
func.func private @elements() attributes {
  a = dense<[[1, 2], [3, 255]]> : tensor<2x2xi8>, b = dense<[7, 7]> : vector<2xi4>,
  c = dense<"0x0000803F00000040"> : tensor<2xf32>, d = dense<> : tensor<0xi8>,
  e = dense<"0x05"> : vector<3xi1>, f = dense<(1, 2)> : tensor<3xcomplex<i8>>}

// CHECK-LABEL: @maps_keep_their_grouping
// CHECK-SAME: {a = #[[DIFFERENCE]], b = #[[PRODUCT]]}
func.func private @maps_keep_their_grouping() attributes {
  a = affine_map<(i0, i1)[n] -> (i0 - (i1 - n), -i0 floordiv 2, -(i0 floordiv 2), i0 + -3)>,
  b = affine_map<(x)[n] -> (((x + 1) * n) mod (n * 2))>}

// CHECK-LABEL: @sets
// CHECK-SAME: {a = #set}
func.func private @sets() attributes {a = affine_set <(i) : (i >= 0, i <= 5)>}

// CHECK-LABEL: @attributes_of_gpu_and_dlti_are_carried
// CHECK-SAME: memref<4xf32, #gpu.address_space<workgroup>>) attributes {spec = #dlti.dl_spec<"dlti.endianness" = "big">}
func.func private @attributes_of_gpu_and_dlti_are_carried(memref<4xf32, #gpu.address_space<workgroup>>)
  attributes {spec = #dlti.dl_spec<"dlti.endianness" = "big">}
