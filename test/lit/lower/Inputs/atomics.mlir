// Each kind of atomic update gives the old value, which the one before it left.

memref.global "private" @integer : memref<i16> = dense<12>
memref.global "private" @float : memref<f32> = dense<1.5>

func.func @integers() {
  %cell = memref.get_global @integer : memref<i16>
  %by_addi = arith.constant 3 : i16
  %addi = memref.atomic_rmw addi %by_addi, %cell[] : (i16, memref<i16>) -> i16
  %want1 = arith.constant 12 : i16
  %ok1 = arith.cmpi eq, %addi, %want1 : i16
  cf.assert %ok1, "expected 12"
  %by_muli = arith.constant -2 : i16
  %muli = memref.atomic_rmw muli %by_muli, %cell[] : (i16, memref<i16>) -> i16
  %want2 = arith.constant 15 : i16
  %ok2 = arith.cmpi eq, %muli, %want2 : i16
  cf.assert %ok2, "expected 15"
  %by_maxs = arith.constant 7 : i16
  %maxs = memref.atomic_rmw maxs %by_maxs, %cell[] : (i16, memref<i16>) -> i16
  %want3 = arith.constant -30 : i16
  %ok3 = arith.cmpi eq, %maxs, %want3 : i16
  cf.assert %ok3, "expected -30"
  %by_maxu = arith.constant -1 : i16
  %maxu = memref.atomic_rmw maxu %by_maxu, %cell[] : (i16, memref<i16>) -> i16
  %want4 = arith.constant 7 : i16
  %ok4 = arith.cmpi eq, %maxu, %want4 : i16
  cf.assert %ok4, "expected 7"
  %by_minu = arith.constant 9 : i16
  %minu = memref.atomic_rmw minu %by_minu, %cell[] : (i16, memref<i16>) -> i16
  %want5 = arith.constant -1 : i16
  %ok5 = arith.cmpi eq, %minu, %want5 : i16
  cf.assert %ok5, "expected -1"
  %by_mins = arith.constant -4 : i16
  %mins = memref.atomic_rmw mins %by_mins, %cell[] : (i16, memref<i16>) -> i16
  %want6 = arith.constant 9 : i16
  %ok6 = arith.cmpi eq, %mins, %want6 : i16
  cf.assert %ok6, "expected 9"
  %by_andi = arith.constant 14 : i16
  %andi = memref.atomic_rmw andi %by_andi, %cell[] : (i16, memref<i16>) -> i16
  %want7 = arith.constant -4 : i16
  %ok7 = arith.cmpi eq, %andi, %want7 : i16
  cf.assert %ok7, "expected -4"
  %by_ori = arith.constant 3 : i16
  %ori = memref.atomic_rmw ori %by_ori, %cell[] : (i16, memref<i16>) -> i16
  %want8 = arith.constant 12 : i16
  %ok8 = arith.cmpi eq, %ori, %want8 : i16
  cf.assert %ok8, "expected 12"
  %by_xori = arith.constant 5 : i16
  %xori = memref.atomic_rmw xori %by_xori, %cell[] : (i16, memref<i16>) -> i16
  %want9 = arith.constant 15 : i16
  %ok9 = arith.cmpi eq, %xori, %want9 : i16
  cf.assert %ok9, "expected 15"
  %by_assign = arith.constant 1 : i16
  %assign = memref.atomic_rmw assign %by_assign, %cell[] : (i16, memref<i16>) -> i16
  %want10 = arith.constant 10 : i16
  %ok10 = arith.cmpi eq, %assign, %want10 : i16
  cf.assert %ok10, "expected 10"
  return
}

func.func @floats() {
  %cell = memref.get_global @float : memref<f32>
  %by_addf = arith.constant 2.0 : f32
  %addf = memref.atomic_rmw addf %by_addf, %cell[] : (f32, memref<f32>) -> f32
  %want11 = arith.constant 1.5 : f32
  %ok11 = arith.cmpf oeq, %addf, %want11 : f32
  cf.assert %ok11, "expected 1.5"
  %by_mulf = arith.constant -2.0 : f32
  %mulf = memref.atomic_rmw mulf %by_mulf, %cell[] : (f32, memref<f32>) -> f32
  %want12 = arith.constant 3.5 : f32
  %ok12 = arith.cmpf oeq, %mulf, %want12 : f32
  cf.assert %ok12, "expected 3.5"
  %by_maximumf = arith.constant 1.0 : f32
  %maximumf = memref.atomic_rmw maximumf %by_maximumf, %cell[] : (f32, memref<f32>) -> f32
  %want13 = arith.constant -7.0 : f32
  %ok13 = arith.cmpf oeq, %maximumf, %want13 : f32
  cf.assert %ok13, "expected -7.0"
  %by_minimumf = arith.constant 0.5 : f32
  %minimumf = memref.atomic_rmw minimumf %by_minimumf, %cell[] : (f32, memref<f32>) -> f32
  %want14 = arith.constant 1.0 : f32
  %ok14 = arith.cmpf oeq, %minimumf, %want14 : f32
  cf.assert %ok14, "expected 1.0"
  %by_maxnumf = arith.constant 0x7FC00000 : f32
  %maxnumf = memref.atomic_rmw maxnumf %by_maxnumf, %cell[] : (f32, memref<f32>) -> f32
  %want15 = arith.constant 0.5 : f32
  %ok15 = arith.cmpf oeq, %maxnumf, %want15 : f32
  cf.assert %ok15, "expected 0.5"
  %by_minnumf = arith.constant 0.25 : f32
  %minnumf = memref.atomic_rmw minnumf %by_minnumf, %cell[] : (f32, memref<f32>) -> f32
  %want16 = arith.constant 0.5 : f32
  %ok16 = arith.cmpf oeq, %minnumf, %want16 : f32
  cf.assert %ok16, "expected 0.5"
  %by_assign = arith.constant 9.0 : f32
  %assign = memref.atomic_rmw assign %by_assign, %cell[] : (f32, memref<f32>) -> f32
  %want17 = arith.constant 0.25 : f32
  %ok17 = arith.cmpf oeq, %assign, %want17 : f32
  cf.assert %ok17, "expected 0.25"
  return
}

func.func @main() -> i32 {
  call @integers() : () -> ()
  call @floats() : () -> ()
  %done = arith.constant 0 : i32
  return %done : i32
}
