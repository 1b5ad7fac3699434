// Tensors through blocks, a `while` and memrefs, on the CPU and on the virtual GPU.

// RUN: oxide-run %s --call blocks --arg i32:3 | oxide-filecheck %s --check-prefix=BLOCKS
// RUN: oxide-run %s --call blocks --arg i32:3 --device=virtual | oxide-filecheck %s --check-prefix=BLOCKS
// RUN: oxide-run %s --call growing | oxide-filecheck %s --check-prefix=GROWING
// RUN: oxide-run %s --call growing --device=virtual | oxide-filecheck %s --check-prefix=GROWING
// RUN: oxide-run %s --call snapshot --arg 'i32[3]=1,2,3' | oxide-filecheck %s --check-prefix=SNAPSHOT
// RUN: oxide-run %s --call reshaped --arg i64:3 | oxide-filecheck %s --check-prefix=RESHAPED

!t = tensor<3xi32>

// BLOCKS: 15 30 45
// BLOCKS-NEXT: 1 2 3
func.func @blocks(%n: i32) -> (!t, !t) {
  %one = arith.constant 1 : i32
  %table = arith.constant dense<[1, 2, 3]> : !t
  %step = arith.maxsi %table, %table : !t
  cf.br ^head(%step, %n : !t, i32)
^head(%sum: !t, %left: i32):
  %is_done = arith.cmpi slt, %left, %one : i32
  cf.cond_br %is_done, ^exit, ^body
^body:
  %twice = linalg.add ins(%sum, %sum : !t, !t) outs(%sum : !t) -> !t
  %next = linalg.add ins(%twice, %step : !t, !t) outs(%step : !t) -> !t
  %fewer = arith.subi %left, %one : i32
  cf.br ^head(%next, %fewer : !t, i32)
^exit:
  return %sum, %step : !t, !t
}

// GROWING: 1 2 2 4 2 4 4 8
func.func @growing() -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %one = arith.constant dense<1> : tensor<1xi32>
  %first = tensor.cast %one : tensor<1xi32> to tensor<?xi32>
  %last = scf.while (%t = %first) : (tensor<?xi32>) -> tensor<?xi32> {
    %size = tensor.dim %t, %c0 : tensor<?xi32>
    %is_short = arith.cmpi slt, %size, %c8 : index
    scf.condition(%is_short) %t : tensor<?xi32>
  } do {
  ^bb0(%t: tensor<?xi32>):
    %twice = arith.addi %t, %t : tensor<?xi32>
    %longer = tensor.concat dim(0) %t, %twice : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
    scf.yield %longer : tensor<?xi32>
  }
  return %last : tensor<?xi32>
}

// The tensor keeps what the memref held, and a write to a tensor's memref changes no tensor.
// SNAPSHOT: 1 2 3
// SNAPSHOT-NEXT: 9 4 9
// SNAPSHOT-NEXT: 1 4 9
func.func @snapshot(%m: memref<3xi32>) -> (!t, memref<3xi32>, memref<3xi32>) {
  %nine = arith.constant 9 : i32
  %t = bufferization.to_tensor %m restrict writable : memref<3xi32> to !t
  %squares = arith.muli %t, %t : !t
  %own = bufferization.to_buffer %squares : !t to memref<3xi32>
  affine.store %nine, %own[0] : memref<3xi32>
  bufferization.materialize_in_destination %squares in writable %m : (!t, memref<3xi32>) -> ()
  return %t, %own, %m : !t, memref<3xi32>, memref<3xi32>
}

// RESHAPED: 2 8
func.func @reshaped(%rows: index) -> tensor<2xi32> {
  %c2 = arith.constant 2 : index
  %table = arith.constant dense<[[1, 2, 3, 4], [5, 6, 7, 8]]> : tensor<2x4xi32>
  %part = tensor.extract_slice %table[0, 1] [2, 3] [1, 1] : tensor<2x4xi32> to tensor<2x3xi32>
  %shape = tensor.from_elements %rows, %c2 : tensor<2xindex>
  %tall = tensor.reshape %part(%shape) : (tensor<2x3xi32>, tensor<2xindex>) -> tensor<?x?xi32>
  %flat = tensor.collapse_shape %tall [[0, 1]] : tensor<?x?xi32> into tensor<?xi32>
  %ends = tensor.extract_slice %flat[0] [2] [5] : tensor<?xi32> to tensor<2xi32>
  return %ends : tensor<2xi32>
}
