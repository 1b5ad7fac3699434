// RUN: oxide-opt %s -load-pass-plugin=%bin/libshifts%shlibext -passes=join-shifts --check-semantics | oxide-filecheck %s

// CHECK-LABEL: func.func @chain
// CHECK-NEXT:    %[[SIX:.*]] = arith.constant 6 : i8
// CHECK-NEXT:    %[[SHIFTED:.*]] = arith.shli %arg0, %[[SIX]]
// CHECK-NEXT:    return %[[SHIFTED]]
func.func @chain(%x: i8) -> i8 {
  %one = arith.constant 1 : i8
  %two = arith.addi %one, %one : i8
  %three = arith.constant 3 : i8
  %a = arith.shli %x, %one : i8
  %b = arith.shli %a, %two : i8
  %c = arith.shli %b, %three : i8
  return %c : i8
}

// CHECK-LABEL: func.func @not_past_the_width
// CHECK-COUNT-2: arith.shli
func.func @not_past_the_width(%x: i8) -> i8 {
  %four = arith.constant 4 : i8
  %a = arith.shli %x, %four : i8
  %b = arith.shli %a, %four : i8
  return %b : i8
}

func.func @main() -> i32 {
  %x = arith.constant 1 : i8
  %a = call @chain(%x) : (i8) -> i8
  %b = call @not_past_the_width(%x) : (i8) -> i8
  %sum = arith.addi %a, %b : i8
  %result = arith.extui %sum : i8 to i32
  return %result : i32
}
