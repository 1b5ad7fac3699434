func.func private @twice(%x: i32) -> i32 {
  %slot = memref.alloca() : memref<i32>
  memref.store %x, %slot[] : memref<i32>
  %y = memref.load %slot[] : memref<i32>
  %sum = arith.addi %x, %y : i32
  return %sum : i32
}

func.func @main() -> i32 {
  %n = arith.constant 21 : i32
  %sum = call @twice(%n) : (i32) -> i32
  return %sum : i32
}
