// Loops, switches and calls.

func.func @unsigned_loop() {
  %from = arith.constant 120 : i8
  %to = arith.constant 135 : i8
  %step = arith.constant 4 : i8
  %none = arith.constant 0 : i8
  %unsigned = scf.for unsigned %i = %from to %to step %step iter_args(%n = %none) -> i8 : i8 {
    %next = arith.addi %n, %step : i8
    scf.yield %next : i8
  }
  %want1 = arith.constant 16 : i8
  %ok1 = arith.cmpi eq, %unsigned, %want1 : i8
  cf.assert %ok1, "expected 16"
  %signed = scf.for %i = %from to %to step %step iter_args(%n = %none) -> i8 : i8 {
    scf.yield %i : i8
  }
  %want2 = arith.constant 0 : i8
  %ok2 = arith.cmpi eq, %signed, %want2 : i8
  cf.assert %ok2, "expected 0"
  return
}

func.func @classify(%i: index) -> (i32, index) attributes {no_inline} {
  %class = scf.index_switch %i -> i32
  case 1 {
    %one = arith.constant 1 : i32
    scf.yield %one : i32
  }
  case 4294967297 {
    %two = arith.constant 2 : i32
    scf.yield %two : i32
  }
  default {
    %three = arith.constant 3 : i32
    scf.yield %three : i32
  }
  return %class, %i : i32, index
}

func.func @cases_past_32_bits() {
  %big = arith.constant 4294967297 : index
  %f = func.constant @classify : (index) -> (i32, index)
  %0:2 = func.call_indirect %f(%big) : (index) -> (i32, index)
  %want3 = arith.constant 2 : i32
  %ok3 = arith.cmpi eq, %0#0, %want3 : i32
  cf.assert %ok3, "expected 2"
  %want4 = arith.constant 4294967297 : index
  %ok4 = arith.cmpi eq, %0#1, %want4 : index
  cf.assert %ok4, "expected 4294967297"
  return
}

func.func @first_of_equal_cases() {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  cf.switch %one : i32, [default: ^end(%two : i32), 1: ^end(%one : i32), 1: ^end(%two : i32)]
^end(%taken: i32):
  %want5 = arith.constant 1 : i32
  %ok5 = arith.cmpi eq, %taken, %want5 : i32
  cf.assert %ok5, "expected 1"
  return
}

func.func @affine_below_zero() {
  %x = arith.constant -9 : index
  %y = arith.constant 5 : index
  %0 = affine.apply affine_map<(d0)[s0] -> (d0 mod 4 + (d0 floordiv 4) * 10 + (d0 ceildiv s0) * 100 + (d0 mod s0) * 1000)>(%x)[%y]
  %want6 = arith.constant 873 : index
  %ok6 = arith.cmpi eq, %0, %want6 : index
  cf.assert %ok6, "expected 873"
  return
}

func.func @main() -> i32 {
  call @unsigned_loop() : () -> ()
  call @cases_past_32_bits() : () -> ()
  call @first_of_equal_cases() : () -> ()
  call @affine_below_zero() : () -> ()
  %done = arith.constant 0 : i32
  return %done : i32
}
