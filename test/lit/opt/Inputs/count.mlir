func.func @main() -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %ten = arith.constant 10 : i32
  cf.br ^loop(%zero : i32)
^loop(%i: i32):
  %next = arith.addi %i, %one : i32
  %more = arith.cmpi slt, %next, %ten : i32
  cf.cond_br %more, ^loop(%next : i32), ^done
^done:
  return %next : i32
}
