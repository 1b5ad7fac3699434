BEGIN {
  print "func.func @main() -> i32 {\n%no = arith.constant false\n%total0 = arith.constant 0 : i32"
  for (i = 0; i < n; i++) print "%slot" i " = memref.alloca() : memref<i32>"
  print "cf.br ^head0"
  for (i = 0; i < n; i++) {
    slot = "%slot" i "[] : memref<i32>"
    print "^head" i ":\n%i" i " = arith.constant " i " : i32\nmemref.store %total0, " slot
    print "cf.cond_br %no, ^join" i ", ^set" i
    print "^set" i ":\nmemref.store %i" i ", " slot "\ncf.br ^join" i
    print "^join" i ":\n%x" i " = memref.load " slot
    print "%total" i + 1 " = arith.addi %total" i ", %x" i " : i32\ncf.br ^head" i + 1
  }
  print "^head" n ":\ncf.br ^latch" n
  for (i = n; i > 0; i--) print "^latch" i ":\ncf.cond_br %no, ^head" i - 1 ", ^latch" i - 1
  print "^latch0:\nreturn %total" n " : i32\n}"
}
