// Each op of MLIR's dialects, with each of its optional parts.

func.func private @declared(i32 {llvm.signext}) -> (i32 {llvm.signext}) attributes {no_inline}

func.func @calls(%a: i32) -> (i32, i32) {
  %f = func.constant {note} @declared : (i32) -> i32
  %0 = func.call_indirect %f(%a) {note} : (i32) -> i32
  %1 = call @declared(%a) {arg_attrs = [{llvm.signext}], no_inline} : (i32) -> i32
  return {note} %0, %1 : i32, i32
}

func.func @integers(%a: i32, %v: vector<2x3xi7>, %i: index, %c: i1, %mask: vector<2x3xi1>, %t: tensor<?xi8>) {
  %wide = arith.constant -170141183460469231731687303715884105728 : i128
  %true = arith.constant {note} true
  %splat = arith.constant dense<3> : vector<4xindex>
  %0 = arith.addi %a, %a overflow<nuw, nsw> : i32
  %1 = arith.subi %v, %v overflow<nsw> {note} : vector<2x3xi7>
  %2 = arith.muli %i, %i overflow<none> : index
  %3 = arith.divsi %a, %a exact : i32
  %4 = arith.divui %a, %a : i32
  %5 = arith.remsi %a, %a : i32
  %6 = arith.remui %t, %t : tensor<?xi8>
  %7 = arith.ceildivsi %a, %a : i32
  %8 = arith.ceildivui %a, %a : i32
  %9 = arith.floordivsi %a, %a : i32
  %10 = arith.andi %a, %a : i32
  %11 = arith.ori %a, %a : i32
  %12 = arith.xori %a, %a : i32
  %13 = arith.shli %a, %a overflow<nuw> : i32
  %14 = arith.shrsi %a, %a exact : i32
  %15 = arith.shrui %a, %a exact : i32
  %16 = arith.minsi %a, %a : i32
  %17 = arith.minui %a, %a : i32
  %18 = arith.maxsi %a, %a : i32
  %19 = arith.maxui %a, %a : i32
  %sum, %carry = arith.addui_extended %v, %v : vector<2x3xi7>, vector<2x3xi1>
  %20:2 = arith.mulsi_extended %a, %a : i32
  %21:2 = arith.mului_extended %i, %i : index
  %22 = arith.cmpi uge, %t, %t : tensor<?xi8>
  %23 = arith.select %c, %v, %v : vector<2x3xi7>
  %24 = arith.select %mask, %v, %v : vector<2x3xi1>, vector<2x3xi7>
  %25 = arith.select %c, %a, %a : i1, i32
  %26 = arith.extsi %v : vector<2x3xi7> to vector<2x3xi8>
  %27 = arith.extui %c : i1 to i32
  %28 = arith.trunci %a overflow<nsw> : i32 to i8
  %29 = arith.index_cast %a : i32 to index
  %30 = arith.index_castui %i : index to i8
  %31 = math.absi %i : index
  %32 = math.ctlz %a : i32
  %33 = math.cttz %v : vector<2x3xi7>
  %34 = math.ctpop %a {note} : i32
  return
}

func.func @floats(%f: f32, %v: vector<4xbf16>, %a: i32) {
  %nan = arith.constant 0x7FC00001 : f32
  %0 = arith.addf %f, %f fastmath<contract, nnan> : f32
  %1 = arith.subf %v, %v fastmath<fast> : vector<4xbf16>
  %2 = arith.mulf %f, %f fastmath<reassoc,nnan,ninf,nsz,arcp,contract,afn> : f32
  %3 = arith.divf %f, %f fastmath<none> : f32
  %4 = arith.remf %f, %f : f32
  %5 = arith.negf %f fastmath<nsz> : f32
  %6 = arith.minimumf %f, %f : f32
  %7 = arith.maximumf %f, %f : f32
  %8 = arith.minnumf %f, %f : f32
  %9 = arith.maxnumf %f, %f : f32
  %10 = arith.cmpf false, %f, %f fastmath<nnan> : f32
  %11 = arith.cmpf true, %v, %v : vector<4xbf16>
  %12 = arith.extf %f fastmath<none> : f32 to f64
  %13 = arith.truncf %f toward_zero fastmath<fast> : f32 to f16
  %14 = arith.truncf %f to_nearest_even : f32 to bf16
  %15 = arith.sitofp %a : i32 to f16
  %16 = arith.uitofp %a : i32 to f64
  %17 = arith.fptosi %v : vector<4xbf16> to vector<4xi8>
  %18 = arith.fptoui %f : f32 to i1
  %19 = arith.bitcast %f : f32 to i32
  %20 = math.absf %f fastmath<afn> : f32
  %21 = math.copysign %f, %f : f32
  %22 = math.sqrt %v : vector<4xbf16>
  %23 = math.fma %f, %f, %f fastmath<fast> : f32
  %24 = math.floor %f : f32
  %25 = math.ceil %f : f32
  %26 = math.round %f : f32
  %27 = math.trunc %f : f32
  %28 = math.exp %f : f32
  %29 = math.exp2 %f : f32
  %30 = math.log %f : f32
  %31 = math.log2 %f : f32
  %32 = math.sin %f : f32
  %33 = math.cos %f : f32
  %34 = math.powf %f, %f : f32
  return
}

func.func @branches(%c: i1, %a: i32, %wide: i128) {
  cf.assert %c, "say \"no\"\n" {note}
  cf.cond_br %c weights([1, 2]), ^cases(%a : i32), ^none {note}
^cases(%b: i32):
  cf.switch %a : i32, [default: ^none, 1: ^cases(%b : i32), -2: ^wide] {note}
^wide:
  cf.switch %wide : i128, [default: ^cases(%a : i32), 7: ^none]
^none:
  cf.switch %a : i32, [default: ^last]
^last:
  cf.br ^last {note}
}

func.func @regions(%c: i1, %a: i32, %i: index) {
  scf.for unsigned %x = %a to %a step %a : i32 {
  } {note}
  %0:2 = scf.for %x = %i to %i step %i iter_args(%p = %a, %q = %c) -> (i32, i1) {
    scf.yield {note} %p, %q : i32, i1
  }
  scf.if %c {
    scf.yield {note}
  }
  scf.if %c {
  } else {
  } {note}
  %1 = scf.if %c -> i32 {
    scf.yield %a : i32
  } else {
    scf.yield %a : i32
  }
  %2 = scf.while (%p = %a) : (i32) -> index {
    scf.condition(%c) {note} %i : index
  } do {
  ^bb0(%q: index):
    scf.yield %a : i32
  } attributes {note}
  %3 = scf.execute_region -> i32 no_inline {
    cf.br ^next
  ^next:
    scf.yield %a : i32
  } {note}
  %4 = scf.index_switch %i {note} -> i32
  case -2 {
    scf.yield %a : i32
  }
  default {
    scf.yield %a : i32
  }
  scf.index_switch %i
  default {
  }
  %5 = affine.apply affine_map<(d0)[s0] -> (d0 * s0 - d0 floordiv 3)>(%i)[%i] {note}
  %6 = affine.min affine_map<()[s0] -> (s0 mod 4, 2)>()[%i]
  %7 = affine.max affine_map<() -> (1, 2)>()
  return
}

memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]> {alignment = 64}
memref.global "public" @scratch : memref<2xf16, 3> = uninitialized
memref.global @elsewhere : memref<index>
memref.global @scalar : memref<f32> = dense<1.5>

func.func @memory(%m: memref<?x?xf32>, %u: memref<*xf32>, %i: index, %f: f32) {
  %0 = memref.alloc(%i)[%i] {alignment = 8} : memref<?xf32, strided<[1], offset: ?>>
  %1 = memref.alloca()[%i] : memref<4xf32, affine_map<(d0)[s0] -> (d0 + s0)>, 1>
  %2 = memref.load %m[%i, %i] {alignment = 8, nontemporal = true} : memref<?x?xf32>
  memref.store %f, %m[%i, %i] {nontemporal = false} : memref<?x?xf32>
  %3 = memref.atomic_rmw maxnumf %f, %m[%i, %i] : (f32, memref<?x?xf32>) -> f32
  memref.copy %m, %u {note} : memref<?x?xf32> to memref<*xf32>
  %4 = memref.dim {note} %u, %i : memref<*xf32>
  %5 = memref.rank %m {note} : memref<?x?xf32>
  %6 = memref.get_global @table : memref<2xi32> {note}
  %7 = memref.extract_aligned_pointer_as_index %u : memref<*xf32> -> index {note}
  %8 = memref.assume_alignment %m, 16 : memref<?x?xf32>
  %9 = arith.index_cast %6 : memref<2xi32> to memref<2xindex>
  memref.dealloc %u : memref<*xf32>
  return
}

func.func @views(%m: memref<?x?xf32>, %bytes: memref<64xi8>, %line: memref<8xi8, strided<[1]>>, %one: memref<f32>, %i: index) {
  %0 = memref.cast %m : memref<?x?xf32> to memref<4x?xf32, strided<[?, 1], offset: ?>>
  %1 = memref.memory_space_cast %m : memref<?x?xf32> to memref<?x?xf32, 1>
  %2 = memref.subview %m[%i, 2] [1, %i] [1, -2] {note} : memref<?x?xf32> to memref<?xf32, strided<[-2], offset: ?>>
  %3 = memref.subview %one[] [] [] : memref<f32> to memref<f32, strided<[]>>
  %4 = memref.view %bytes[%i][%i] : memref<64xi8> to memref<?xf32>
  %5 = memref.view %line[%i][] : memref<8xi8, strided<[1]>> to memref<f32>
  %6 = memref.transpose %m (i, j) -> (j, i) {note} : memref<?x?xf32> to memref<?x?xf32, strided<[1, ?]>>
  %7 = memref.expand_shape %m [[0, 1], [2]] output_shape [%i, 2, %i] {note} : memref<?x?xf32> into memref<?x2x?xf32>
  %8 = memref.expand_shape %one [] output_shape [1, 1] : memref<f32> into memref<1x1xf32>
  %9 = memref.expand_shape %line [[0, 1]] output_shape [2, 4] : memref<8xi8, strided<[1]>> into memref<2x4xi8>
  %10 = memref.collapse_shape %m [[0, 1]] {note} : memref<?x?xf32> into memref<?xf32>
  %11 = memref.reinterpret_cast %m to offset: [0], sizes: [%i], strides: [1] {note} : memref<?x?xf32> to memref<?xf32>
  %12:6 = memref.extract_strided_metadata %m : memref<?x?xf32> -> memref<f32>, index, index, index, index, index {note}
  return
}

func.func @whole_buffers(%m: memref<?x?xf32>, %bytes: memref<?x?xi8>, %bits: memref<?x?xi1>, %row: memref<?xf16>, %f: f32) {
  linalg.fill {note} ins(%f : f32) outs(%m : memref<?x?xf32>)
  linalg.matmul ins(%m, %m : memref<?x?xf32>, memref<?x?xf32>) outs(%m : memref<?x?xf32>)
  linalg.matmul ins(%bits, %bytes : memref<?x?xi1>, memref<?x?xi8>) outs(%bits : memref<?x?xi1>)
  linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (k)>, affine_map<(m, n, k) -> (m, n)>]
      {cast = #linalg.type_fn<cast_unsigned>} ins(%bytes, %row : memref<?x?xi8>, memref<?xf16>) outs(%m : memref<?x?xf32>)
  return
}
