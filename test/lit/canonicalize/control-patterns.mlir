// RUN: cat %s %S/Inputs/every-pair.mlir | oxide-opt -canonicalize=test-convergence=true --verify-each --check-semantics | oxide-filecheck %s

// CHECK-LABEL: func.func @negated_neighbours(
// CHECK-NOT: arith.xori
// CHECK: scf.if
// CHECK-NOT: scf.if
func.func @negated_neighbours(%a: i8, %b: i8) {
  %true = arith.constant true
  %c = arith.trunci %a : i8 to i1
  %not = arith.xori %c, %true : i1
  %0 = scf.if %not -> i8 {
    func.call @byte(%a) : (i8) -> ()
    scf.yield %a : i8
  } else {
    scf.yield %b : i8
  }
  scf.if %c {
    func.call @byte(%0) : (i8) -> ()
  }
  func.call @byte(%0) : (i8) -> ()
  return
}

// CHECK-LABEL: func.func @known_in_each_arm(
// CHECK: %[[C:.*]] = arith.cmpi
// CHECK-NEXT: scf.if %[[C]] {
// CHECK-NOT: @bit(%[[C]])
// CHECK: }
// CHECK-NEXT: call @bit(%[[C]])
func.func @known_in_each_arm(%a: i8, %b: i8) {
  %c = arith.cmpi slt, %a, %b : i8
  %0 = scf.if %c -> i1 {
    func.call @bit(%c) : (i1) -> ()
    scf.yield %c : i1
  } else {
    scf.yield %c : i1
  }
  func.call @bit(%0) : (i1) -> ()
  return
}

// CHECK-LABEL: func.func @nested(
// CHECK: scf.if
// CHECK-NOT: scf.if
func.func @nested(%a: i8, %b: i8) {
  %c = arith.cmpi slt, %a, %b : i8
  %d = arith.trunci %b : i8 to i1
  %0:2 = scf.if %c -> (i8, i8) {
    %1 = scf.if %d -> i8 {
      func.call @byte(%a) : (i8) -> ()
      scf.yield %a : i8
    } else {
      scf.yield %b : i8
    }
    scf.yield %1, %a : i8, i8
  } else {
    scf.yield %b, %b : i8, i8
  }
  func.call @byte(%0#0) : (i8) -> ()
  func.call @byte(%0#1) : (i8) -> ()
  return
}

// CHECK-LABEL: func.func @one_trip(
// CHECK-NOT: scf.for
func.func @one_trip(%a: i8, %b: i8) {
  %three = arith.constant 3 : i32
  %from = arith.extsi %a : i8 to i32
  %to = arith.addi %from, %three overflow<nsw> : i32
  scf.for %i = %from to %to step %three : i32 {
    func.call @see(%i) : (i32) -> ()
  }
  return
}

// CHECK-LABEL: func.func @end_that_may_wrap(
// CHECK: scf.for
func.func @end_that_may_wrap(%a: i8, %b: i8) {
  %one = arith.constant 1 : i8
  %to = arith.addi %a, %one : i8
  scf.for %i = %a to %to step %one : i8 {
    func.call @byte(%i) : (i8) -> ()
  }
  return
}

// CHECK-LABEL: func.func @carried_twice(
// CHECK: scf.for {{.*}} -> (i8)
func.func @carried_twice(%a: i8, %b: i8) {
  %zero = arith.constant 0 : i8
  %one = arith.constant 1 : i8
  %three = arith.constant 3 : i8
  %0:2 = scf.for %i = %zero to %three step %one iter_args(%x = %a, %y = %a) -> (i8, i8) : i8 {
    %next = arith.muli %x, %y : i8
    scf.yield %next, %next : i8, i8
  }
  func.call @byte(%0#0) : (i8) -> ()
  func.call @byte(%0#1) : (i8) -> ()
  return
}

// CHECK-LABEL: func.func @known_in_a_while(
// CHECK: scf.while {{.*}} : (i8) -> i8
// CHECK: } do {
// CHECK-NOT: arith.cmpi
func.func @known_in_a_while(%a: i8, %b: i8) {
  %one = arith.constant 1 : i8
  %0:4 = scf.while (%x = %a, %limit = %b) : (i8, i8) -> (i8, i8, i8, i1) {
    %go = arith.cmpi ugt, %x, %limit : i8
    scf.condition(%go) %x, %x, %limit, %go : i8, i8, i8, i1
  } do {
^bb0(%x: i8, %copy: i8, %limit: i8, %went: i1):
    %stop = arith.cmpi ule, %x, %limit : i8
    func.call @bit(%stop) : (i1) -> ()
    func.call @bit(%went) : (i1) -> ()
    %next = arith.shrui %copy, %one : i8
    scf.yield %next, %limit : i8, i8
  }
  func.call @byte(%0#1) : (i8) -> ()
  func.call @byte(%0#2) : (i8) -> ()
  func.call @bit(%0#3) : (i1) -> ()
  return
}

// CHECK-LABEL: func.func @region_of_blocks(
// CHECK-NOT: scf.execute_region
// CHECK: %[[C:.*]] = arith.cmpi
// CHECK-NOT: @bit(%[[C]])
func.func @region_of_blocks(%a: i8, %b: i8) {
  %c = arith.cmpi slt, %a, %b : i8
  %0 = scf.execute_region -> i8 {
    cf.cond_br %c, ^less, ^more
^less:
    func.call @bit(%c) : (i1) -> ()
    scf.yield %a : i8
^more:
    scf.yield %b : i8
  }
  func.call @byte(%0) : (i8) -> ()
  return
}

// CHECK-LABEL: func.func @switches(
// CHECK: cf.switch
// CHECK-NOT: 2: ^
// CHECK-NOT: @byte(%arg0)
// CHECK: cf.switch
// CHECK-NEXT: 3: ^{{.*}}]
func.func @switches(%a: i8, %b: i8) {
  cf.switch %a : i8, [default: ^other, 1: ^one, 2: ^other]
^one:
  func.call @byte(%a) : (i8) -> ()
  cf.br ^end
^other:
  func.call @byte(%b) : (i8) -> ()
  cf.switch %a : i8, [default: ^end, 1: ^late, 3: ^late]
^late:
  func.call @byte(%b) : (i8) -> ()
  cf.br ^end
^end:
  return
}

// CHECK-LABEL: func.func @cases(
func.func @cases(%a: i8, %b: i8) {
  call @negated_neighbours(%a, %b) : (i8, i8) -> ()
  call @known_in_each_arm(%a, %b) : (i8, i8) -> ()
  call @nested(%a, %b) : (i8, i8) -> ()
  call @one_trip(%a, %b) : (i8, i8) -> ()
  call @end_that_may_wrap(%a, %b) : (i8, i8) -> ()
  call @carried_twice(%a, %b) : (i8, i8) -> ()
  call @known_in_a_while(%a, %b) : (i8, i8) -> ()
  call @region_of_blocks(%a, %b) : (i8, i8) -> ()
  call @switches(%a, %b) : (i8, i8) -> ()
  return
}
