// RUN: cat %s %S/Inputs/every-pair.mlir | oxide-opt -canonicalize=test-convergence=true --verify-each --check-semantics | oxide-filecheck %s

// CHECK-LABEL: func.func @offsets(
// CHECK: %[[K:.*]] = arith.constant 107 : i8
// CHECK-NEXT: arith.subi %[[K]], %arg0 : i8
func.func @offsets(%a: i8, %b: i8) {
  %two = arith.constant 2 : i8
  %five = arith.constant 5 : i8
  %hundred = arith.constant 100 : i8
  %0 = arith.subi %a, %two : i8
  %1 = arith.subi %five, %0 : i8
  %2 = arith.addi %1, %hundred : i8
  func.call @byte(%2) : (i8) -> ()
  return
}

// CHECK-LABEL: func.func @differences(
// CHECK: arith.subi %arg0, %arg1
// CHECK: arith.subi %{{[0-9]+}}, %arg1
// CHECK-NOT: arith.
func.func @differences(%a: i8, %b: i8) {
  %minus = arith.constant -1 : i8
  %0 = arith.muli %b, %minus : i8
  %1 = arith.addi %0, %a : i8
  %2 = arith.subi %1, %a : i8
  func.call @byte(%1) : (i8) -> ()
  func.call @byte(%2) : (i8) -> ()
  return
}

// CHECK-LABEL: func.func @quotients(
// CHECK-NOT: arith.divsi
// CHECK: arith.divui
func.func @quotients(%a: i8, %b: i8) {
  %k = arith.constant 1001 : i32
  %x = arith.extsi %a : i8 to i32
  %0 = arith.muli %x, %k overflow<nsw> : i32
  %exact = arith.divsi %0, %k : i32
  %wrapped = arith.divui %0, %k : i32
  func.call @see(%exact) : (i32) -> ()
  func.call @see(%wrapped) : (i32) -> ()
  return
}

// CHECK-LABEL: func.func @absorbed(
// CHECK-COUNT-1: arith.andi
// CHECK-NOT: arith.
func.func @absorbed(%a: i8, %b: i8) {
  %ones = arith.constant -1 : i8
  %0 = arith.andi %a, %b : i8
  %1 = arith.andi %b, %0 : i8
  %not = arith.xori %a, %ones : i8
  %2 = arith.ori %not, %a : i8
  func.call @byte(%1) : (i8) -> ()
  func.call @byte(%2) : (i8) -> ()
  return
}

// CHECK-LABEL: func.func @widened_alike(
// CHECK: arith.xori %arg0, %arg1 : i8
// CHECK: arith.cmpi slt, %arg0, %arg1 : i8
// CHECK: arith.cmpi ult, %arg0, %arg1 : i8
// CHECK: arith.cmpi uge, %arg0, %arg1 : i8
// CHECK: arith.cmpi eq, {{.*}} : i32
func.func @widened_alike(%a: i8, %b: i8) {
  %x = arith.extsi %a : i8 to i32
  %y = arith.extsi %b : i8 to i32
  %u = arith.extui %a : i8 to i32
  %v = arith.extui %b : i8 to i32
  %0 = arith.xori %x, %y : i32
  %1 = arith.cmpi slt, %x, %y : i32
  %2 = arith.cmpi slt, %u, %v : i32
  %3 = arith.cmpi uge, %x, %y : i32
  %mixed = arith.cmpi eq, %x, %v : i32
  func.call @see(%0) : (i32) -> ()
  func.call @bit(%1) : (i1) -> ()
  func.call @bit(%2) : (i1) -> ()
  func.call @bit(%3) : (i1) -> ()
  func.call @bit(%mixed) : (i1) -> ()
  return
}

// CHECK-LABEL: func.func @extremes(
// CHECK-NOT: arith.m
func.func @extremes(%a: i8, %b: i8) {
  %least = arith.constant -128 : i8
  %most = arith.constant 127 : i8
  %0 = arith.maxsi %a, %least : i8
  %1 = arith.minsi %a, %least : i8
  %2 = arith.maxsi %a, %most : i8
  func.call @byte(%0) : (i8) -> ()
  func.call @byte(%1) : (i8) -> ()
  func.call @byte(%2) : (i8) -> ()
  return
}

// CHECK-LABEL: func.func @halves(
// CHECK: arith.addi %arg0, %arg1
// CHECK: arith.cmpi slt, %arg0
// CHECK: arith.mulsi_extended %arg0, %arg1
// CHECK-NOT: arith.
func.func @halves(%a: i8, %b: i8) {
  %one = arith.constant 1 : i8
  %eight = arith.constant 8 : i16
  %sum, %carry = arith.addui_extended %a, %b : i8, i1
  %same, %sign = arith.mulsi_extended %a, %one : i8
  %x = arith.extsi %a : i8 to i16
  %y = arith.extsi %b : i8 to i16
  %product = arith.muli %x, %y : i16
  %shifted = arith.shrui %product, %eight : i16
  %high = arith.trunci %shifted : i16 to i8
  func.call @byte(%sum) : (i8) -> ()
  func.call @byte(%same) : (i8) -> ()
  func.call @byte(%sign) : (i8) -> ()
  func.call @byte(%high) : (i8) -> ()
  return
}

// CHECK-LABEL: func.func @through_index(
// CHECK-NEXT: arith.extsi %arg0 : i8 to i32
// CHECK-NEXT: arith.extui %arg1 : i8 to i32
// CHECK-NEXT: call
func.func @through_index(%a: i8, %b: i8) {
  %0 = arith.index_cast %a : i8 to index
  %1 = arith.index_castui %0 : index to i32
  %2 = arith.extui %b : i8 to i16
  %3 = arith.index_cast %2 : i16 to index
  %4 = arith.index_cast %3 : index to i32
  func.call @see(%1) : (i32) -> ()
  func.call @see(%4) : (i32) -> ()
  return
}

// CHECK-LABEL: func.func @bits_that_are_lost(
// CHECK: arith.index_castui {{.*}} : index to i4
func.func @bits_that_are_lost(%a: i8, %b: i8) {
  %0 = arith.index_castui %a : i8 to index
  %1 = arith.index_cast %b : i8 to index
  %2 = arith.addi %0, %1 : index
  %3 = arith.index_castui %2 : index to i4
  %4 = arith.index_castui %3 : i4 to index
  %5 = arith.index_castui %4 : index to i32
  func.call @see(%5) : (i32) -> ()
  return
}

// CHECK-LABEL: func.func @choices(
// CHECK-NOT: arith.select
func.func @choices(%a: i8, %b: i8) {
  %zero = arith.constant 0 : i8
  %one = arith.constant 1 : i8
  %false = arith.constant false
  %true = arith.constant true
  %same = arith.cmpi eq, %a, %b : i8
  %0 = arith.select %same, %a, %b : i8
  %1 = arith.select %same, %one, %zero : i8
  %2 = arith.select %same, %false, %true : i1
  %3 = arith.cmpi ne, %1, %zero : i8
  func.call @byte(%0) : (i8) -> ()
  func.call @byte(%1) : (i8) -> ()
  func.call @bit(%2) : (i1) -> ()
  func.call @bit(%3) : (i1) -> ()
  return
}

// CHECK-LABEL: func.func @floats_of_integers(
// CHECK-NOT: arith.cmpf
// CHECK: arith.cmpi slt, %arg0
// CHECK-NEXT: arith.cmpi sgt, %arg0
// CHECK-NEXT: arith.cmpi ule, %arg1
// CHECK-NOT: arith.
func.func @floats_of_integers(%a: i8, %b: i8) {
  %half = arith.constant -2.5 : f32
  %large = arith.constant 200.5 : f32
  %nan = arith.constant 0x7FC00000 : f32
  %x = arith.sitofp %a : i8 to f32
  %y = arith.uitofp %b : i8 to f32
  %0 = arith.cmpf olt, %x, %half : f32
  %1 = arith.cmpf ugt, %x, %half : f32
  %2 = arith.cmpf ole, %y, %large : f32
  %3 = arith.cmpf oge, %x, %large : f32
  %4 = arith.cmpf oge, %y, %half : f32
  %5 = arith.cmpf une, %x, %half : f32
  %6 = arith.cmpf ult, %x, %nan : f32
  func.call @bit(%0) : (i1) -> ()
  func.call @bit(%1) : (i1) -> ()
  func.call @bit(%2) : (i1) -> ()
  func.call @bit(%3) : (i1) -> ()
  func.call @bit(%4) : (i1) -> ()
  func.call @bit(%5) : (i1) -> ()
  func.call @bit(%6) : (i1) -> ()
  return
}

// CHECK-LABEL: func.func @neutral_floats(
// CHECK-NOT: arith.{{negf|m}}
// CHECK: arith.mulf
// CHECK-NEXT: arith.mulf
// CHECK-NOT: arith.
func.func @neutral_floats(%a: i8, %b: i8) {
  %zero = arith.constant 0.0 : f32
  %infinity = arith.constant 0x7F800000 : f32
  %nan = arith.constant 0x7FC00000 : f32
  %x = arith.sitofp %a : i8 to f32
  %y = arith.uitofp %b : i8 to f32
  %0 = arith.minimumf %x, %infinity : f32
  %1 = arith.maxnumf %y, %nan : f32
  %2 = arith.negf %0 : f32
  %3 = arith.negf %1 : f32
  %4 = arith.mulf %2, %3 : f32
  %signed_zero = arith.mulf %x, %zero : f32
  %any_zero = arith.mulf %y, %zero fastmath<nnan,nsz> : f32
  func.call @float(%4) : (f32) -> ()
  func.call @float(%signed_zero) : (f32) -> ()
  func.call @float(%any_zero) : (f32) -> ()
  return
}

// CHECK-LABEL: func.func @exact_casts(
// CHECK: arith.uitofp %arg0 : i8 to f32
// CHECK-NOT: f64
// CHECK: arith.truncf {{.*}} : f32 to f16
// CHECK-NEXT: arith.extf {{.*}} : f16 to f32
// CHECK-NOT: arith.
func.func @exact_casts(%a: i8, %b: i8) {
  %third = arith.constant 0.333333343 : f32
  %0 = arith.extui %a : i8 to i16
  %1 = arith.sitofp %0 : i16 to f32
  %2 = arith.mulf %1, %third : f32
  %3 = arith.extf %2 : f32 to f64
  %4 = arith.truncf %3 : f64 to f16
  %rounded = arith.extf %4 : f16 to f32
  %5 = arith.bitcast %2 : f32 to i32
  %6 = arith.bitcast %5 : i32 to f32
  func.call @float(%rounded) : (f32) -> ()
  func.call @float(%6) : (f32) -> ()
  return
}

// CHECK-LABEL: func.func @cases(
func.func @cases(%a: i8, %b: i8) {
  call @offsets(%a, %b) : (i8, i8) -> ()
  call @differences(%a, %b) : (i8, i8) -> ()
  call @quotients(%a, %b) : (i8, i8) -> ()
  call @absorbed(%a, %b) : (i8, i8) -> ()
  call @widened_alike(%a, %b) : (i8, i8) -> ()
  call @extremes(%a, %b) : (i8, i8) -> ()
  call @halves(%a, %b) : (i8, i8) -> ()
  call @through_index(%a, %b) : (i8, i8) -> ()
  call @bits_that_are_lost(%a, %b) : (i8, i8) -> ()
  call @choices(%a, %b) : (i8, i8) -> ()
  call @floats_of_integers(%a, %b) : (i8, i8) -> ()
  call @neutral_floats(%a, %b) : (i8, i8) -> ()
  call @exact_casts(%a, %b) : (i8, i8) -> ()
  return
}
