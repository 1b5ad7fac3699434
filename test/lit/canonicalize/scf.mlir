// RUN: oxide-opt %s -passes=canonicalize | oxide-filecheck %s

func.func private @effect(i8) -> i8

// CHECK-LABEL: func.func @decided_regions(
// CHECK-SAME: %[[X:.*]]: i8)
// CHECK-NEXT: %[[A:.*]] = {{.*}}call @effect(%[[X]])
// CHECK-NEXT: %[[B:.*]] = {{.*}}call @effect(%[[A]])
// CHECK-NEXT: return %[[B]]
func.func @decided_regions(%x: i8) -> i8 {
  %false = arith.constant false
  %two = arith.constant 2 : index
  scf.if %false {
    %never = func.call @effect(%x) : (i8) -> i8
  }
  %0 = scf.index_switch %two -> i8
  case 2 {
    %once = scf.execute_region -> i8 {
      %a = func.call @effect(%x) : (i8) -> i8
      scf.yield %a : i8
    }
    scf.yield %once : i8
  }
  default {
    scf.yield %x : i8
  }
  %1 = scf.while (%y = %0) : (i8) -> i8 {
    %b = func.call @effect(%y) : (i8) -> i8
    scf.condition(%false) %b : i8
  } do {
  ^bb0(%y: i8):
    scf.yield %y : i8
  }
  return %1 : i8
}

// From 100 to -100 is no trip when signed, and one when unsigned.
// CHECK-LABEL: func.func @short_loops(
// CHECK-SAME: %[[X:.*]]: i8)
// CHECK-NEXT: %[[FROM:.*]] = arith.constant 100
// CHECK-NEXT: %[[ONCE:.*]] = {{.*}}call @effect(%[[FROM]])
// CHECK-NEXT: return %[[X]], %[[ONCE]]
func.func @short_loops(%x: i8) -> (i8, i8) {
  %from = arith.constant 100 : i8
  %to = arith.constant -100 : i8
  %0 = scf.for %i = %from to %to step %from iter_args(%y = %x) -> i8 : i8 {
    %next = func.call @effect(%i) : (i8) -> i8
    scf.yield %next : i8
  }
  %1 = scf.for unsigned %i = %from to %to step %from iter_args(%y = %x) -> i8 : i8 {
    %next = func.call @effect(%i) : (i8) -> i8
    scf.yield %next : i8
  }
  return %0, %1 : i8, i8
}

// CHECK-LABEL: func.func @values_carried_in_vain(
// CHECK-SAME: %[[X:.*]]: i8, %{{.*}}: index, %{{.*}}: index)
// CHECK-NEXT: %[[LAST:.*]] = scf.for {{.*}} -> (i8) {
// CHECK-NEXT: call @effect(%[[X]])
// CHECK: return %[[X]], %[[LAST]]
func.func @values_carried_in_vain(%x: i8, %m: index, %n: index) -> (i8, i8) {
  %0:3 = scf.for %i = %m to %n step %n iter_args(%same = %x, %unread = %x, %last = %x) -> (i8, i8, i8) {
    %next = func.call @effect(%same) : (i8) -> i8
    scf.yield %same, %next, %next : i8, i8, i8
  }
  return %0#0, %0#2 : i8, i8
}

// CHECK-LABEL: func.func @choice_of_values(
// CHECK-SAME: %[[C:.*]]: i1, %[[X:.*]]: i8, %[[Y:.*]]: i8)
// CHECK-NEXT: %[[CHOSEN:.*]] = arith.select %[[C]], %[[X]], %[[Y]]
// CHECK-NEXT: return %[[CHOSEN]], %[[X]]
func.func @choice_of_values(%c: i1, %x: i8, %y: i8) -> (i8, i8) {
  %0:2 = scf.if %c -> (i8, i8) {
    scf.yield %x, %x : i8, i8
  } else {
    scf.yield %y, %x : i8, i8
  }
  return %0#0, %0#1 : i8, i8
}

// CHECK-LABEL: func.func @leaves_swaps_guards_and_no_inline(
// CHECK: scf.for {{.*}} -> (i8, i8)
// CHECK: scf.if
// CHECK-NEXT: arith.divsi
// CHECK: scf.execute_region -> i8 no_inline
func.func @leaves_swaps_guards_and_no_inline(%c: i1, %x: i8, %y: i8) -> i8 {
  %0:2 = scf.for %i = %x to %y step %x iter_args(%a = %x, %b = %y) -> (i8, i8) : i8 {
    scf.yield %b, %a : i8, i8
  }
  %1 = scf.if %c -> i8 {
    %quotient = arith.divsi %0#0, %y : i8
    scf.yield %quotient : i8
  } else {
    scf.yield %x : i8
  }
  %2 = scf.execute_region -> i8 no_inline {
    scf.yield %1 : i8
  }
  return %2 : i8
}
