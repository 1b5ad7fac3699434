// Calls @cases with every pair of bytes, and gives a hash of all that it shows to @see.
memref.global "private" @hash : memref<i64> = dense<0>

func.func @see(%value: i32) {
  %place = memref.get_global @hash : memref<i64>
  %old = memref.load %place[] : memref<i64>
  %prime = arith.constant 1000003 : i64
  %scaled = arith.muli %old, %prime : i64
  %wide = arith.extui %value : i32 to i64
  %new = arith.addi %scaled, %wide : i64
  memref.store %new, %place[] : memref<i64>
  return
}

func.func @byte(%value: i8) {
  %wide = arith.extui %value : i8 to i32
  call @see(%wide) : (i32) -> ()
  return
}

func.func @bit(%value: i1) {
  %wide = arith.extui %value : i1 to i32
  call @see(%wide) : (i32) -> ()
  return
}

func.func @float(%value: f32) {
  %wide = arith.bitcast %value : f32 to i32
  call @see(%wide) : (i32) -> ()
  return
}

func.func @main() -> i64 {
  %first = arith.constant 0 : i32
  %step = arith.constant 1 : i32
  %end = arith.constant 65536 : i32
  %eight = arith.constant 8 : i32
  scf.for %pair = %first to %end step %step : i32 {
    %high = arith.shrui %pair, %eight : i32
    %a = arith.trunci %high : i32 to i8
    %b = arith.trunci %pair : i32 to i8
    func.call @cases(%a, %b) : (i8, i8) -> ()
  }
  %place = memref.get_global @hash : memref<i64>
  %hash = memref.load %place[] : memref<i64>
  return %hash : i64
}
