// Views, layouts and copies.

memref.global "private" constant @digits : memref<12xi32> = dense<[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]>
memref.global "private" @words : memref<2xindex, 1> = dense<[7, 8]>
memref.global "private" @nothing : memref<0xi8> = dense<>

func.func @opaque(%i: index) -> index attributes {no_inline} {
  return %i : index
}

func.func @expand_two_dynamic_sizes() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %rows = call @opaque(%c3) : (index) -> index
  %columns = call @opaque(%c2) : (index) -> index
  %digits = memref.get_global @digits : memref<12xi32>
  %line = memref.cast %digits : memref<12xi32> to memref<?xi32>
  %cube = memref.expand_shape %line [[0, 1, 2]] output_shape [%rows, 2, %columns] : memref<?xi32> into memref<?x2x?xi32>
  %0 = memref.load %cube[%c2, %c1, %c1] : memref<?x2x?xi32>
  %want1 = arith.constant 11 : i32
  %ok1 = arith.cmpi eq, %0, %want1 : i32
  cf.assert %ok1, "expected 11"
  %1 = memref.dim %cube, %columns : memref<?x2x?xi32>
  %want2 = arith.constant 2 : index
  %ok2 = arith.cmpi eq, %1, %want2 : index
  cf.assert %ok2, "expected 2"
  return
}

func.func @collapse_size_one_with_unrelated_stride() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %one = call @opaque(%c1) : (index) -> index
  %digits = memref.get_global @digits : memref<12xi32>
  %column = memref.reinterpret_cast %digits to offset: [1], sizes: [3, %one], strides: [4, 1]
    : memref<12xi32> to memref<3x?xi32, strided<[4, 1], offset: 1>>
  %line = memref.collapse_shape %column [[0, 1]] : memref<3x?xi32, strided<[4, 1], offset: 1>> into memref<?xi32, strided<[?], offset: 1>>
  %0 = memref.load %line[%c2] : memref<?xi32, strided<[?], offset: 1>>
  %want3 = arith.constant 9 : i32
  %ok3 = arith.cmpi eq, %0, %want3 : i32
  cf.assert %ok3, "expected 9"
  return
}

func.func @overlapping_and_empty_copies() {
  %c0 = arith.constant 0 : index
  %c11 = arith.constant 11 : index
  %digits = memref.get_global @digits : memref<12xi32>
  %buffer = memref.alloc() : memref<12xi32>
  memref.copy %digits, %buffer : memref<12xi32> to memref<12xi32>
  %low = memref.subview %buffer[0] [11] [1] : memref<12xi32> to memref<11xi32, strided<[1]>>
  %high = memref.subview %buffer[1] [11] [1] : memref<12xi32> to memref<11xi32, strided<[1], offset: 1>>
  memref.copy %low, %high : memref<11xi32, strided<[1]>> to memref<11xi32, strided<[1], offset: 1>>
  %none = call @opaque(%c0) : (index) -> index
  %from = memref.subview %digits[0] [%none] [2] : memref<12xi32> to memref<?xi32, strided<[2]>>
  %to = memref.subview %buffer[11] [%none] [-1] : memref<12xi32> to memref<?xi32, strided<[-1], offset: 11>>
  memref.copy %from, %to : memref<?xi32, strided<[2]>> to memref<?xi32, strided<[-1], offset: 11>>
  %0 = memref.load %buffer[%c11] : memref<12xi32>
  %want4 = arith.constant 10 : i32
  %ok4 = arith.cmpi eq, %0, %want4 : i32
  cf.assert %ok4, "expected 10"
  memref.dealloc %buffer : memref<12xi32>
  return
}

func.func @allocation_with_a_layout() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c5 = arith.constant 5 : index
  %step = call @opaque(%c5) : (index) -> index
  %mapped = memref.alloc(%c2)[%step] : memref<?x3xi24, affine_map<(i, j)[s] -> (i + j * s + 2)>>
  %value = arith.constant -5 : i24
  memref.store %value, %mapped[%c1, %c2] : memref<?x3xi24, affine_map<(i, j)[s] -> (i + j * s + 2)>>
  %flat = memref.reinterpret_cast %mapped to offset: [13], sizes: [], strides: []
    : memref<?x3xi24, affine_map<(i, j)[s] -> (i + j * s + 2)>> to memref<i24, strided<[], offset: 13>>
  %0 = memref.load %flat[] : memref<i24, strided<[], offset: 13>>
  %want5 = arith.constant -5 : i24
  %ok5 = arith.cmpi eq, %0, %want5 : i24
  cf.assert %ok5, "expected -5"
  return
}

func.func @vectors_are_aligned() {
  %buffer = memref.alloc() : memref<3xvector<32xf64>>
  %address = memref.extract_aligned_pointer_as_index %buffer : memref<3xvector<32xf64>> -> index
  %0 = affine.apply affine_map<(a) -> (a mod 256)>(%address)
  %want6 = arith.constant 0 : index
  %ok6 = arith.cmpi eq, %0, %want6 : index
  cf.assert %ok6, "expected 0"
  memref.dealloc %buffer : memref<3xvector<32xf64>>
  return
}

func.func @forget_rank(%m: memref<2xindex, 1>) -> memref<*xindex> attributes {no_inline} {
  %unranked = memref.cast %m : memref<2xindex, 1> to memref<*xindex, 1>
  %generic = memref.memory_space_cast %unranked : memref<*xindex, 1> to memref<*xindex>
  return %generic : memref<*xindex>
}

func.func @memrefs_in_memory_and_without_rank() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %words = memref.get_global @words : memref<2xindex, 1>
  %table = memref.alloc() : memref<2xmemref<2xindex, 1>>
  memref.store %words, %table[%c1] : memref<2xmemref<2xindex, 1>>
  %again = memref.load %table[%c1] : memref<2xmemref<2xindex, 1>>
  %unranked = call @forget_rank(%again) : (memref<2xindex, 1>) -> memref<*xindex>
  %0 = memref.rank %unranked : memref<*xindex>
  %want7 = arith.constant 1 : index
  %ok7 = arith.cmpi eq, %0, %want7 : index
  cf.assert %ok7, "expected 1"
  %1 = memref.dim %unranked, %c0 : memref<*xindex>
  %want8 = arith.constant 2 : index
  %ok8 = arith.cmpi eq, %1, %want8 : index
  cf.assert %ok8, "expected 2"
  %copy = memref.alloca() : memref<2xindex>
  memref.copy %unranked, %copy : memref<*xindex> to memref<2xindex>
  %aligned = memref.assume_alignment %copy, 8 : memref<2xindex>
  %2 = memref.load %aligned[%c1] : memref<2xindex>
  %want9 = arith.constant 8 : index
  %ok9 = arith.cmpi eq, %2, %want9 : index
  cf.assert %ok9, "expected 8"
  return
}

func.func @copy_any(%from: memref<*xi32>, %to: memref<*xi32>) attributes {no_inline} {
  memref.copy %from, %to : memref<*xi32> to memref<*xi32>
  return
}

func.func @copy_with_neither_rank_known() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %digits = memref.get_global @digits : memref<12xi32>
  %mixed = memref.reinterpret_cast %digits to offset: [4], sizes: [2, 3, 2], strides: [1, -2, 6]
    : memref<12xi32> to memref<2x3x2xi32, strided<[1, -2, 6], offset: 4>>
  %copy = memref.alloca() : memref<2x3x2xi32>
  %from = memref.cast %mixed : memref<2x3x2xi32, strided<[1, -2, 6], offset: 4>> to memref<*xi32>
  %to = memref.cast %copy : memref<2x3x2xi32> to memref<*xi32>
  call @copy_any(%from, %to) : (memref<*xi32>, memref<*xi32>) -> ()
  %last = memref.load %copy[%c1, %c2, %c1] : memref<2x3x2xi32>
  %seven = arith.constant 7 : i32
  %is_seven = arith.cmpi eq, %last, %seven : i32
  cf.assert %is_seven, "expected 7"
  %third = memref.load %copy[%c0, %c1, %c0] : memref<2x3x2xi32>
  %two = arith.constant 2 : i32
  %is_two = arith.cmpi eq, %third, %two : i32
  cf.assert %is_two, "expected 2"
  return
}

func.func @main() -> i32 {
  call @copy_with_neither_rank_known() : () -> ()
  call @expand_two_dynamic_sizes() : () -> ()
  call @collapse_size_one_with_unrelated_stride() : () -> ()
  call @overlapping_and_empty_copies() : () -> ()
  call @allocation_with_a_layout() : () -> ()
  call @vectors_are_aligned() : () -> ()
  call @memrefs_in_memory_and_without_rank() : () -> ()
  %done = arith.constant 0 : i32
  return %done : i32
}
