// RUN: %roundtrip | oxide-filecheck %s

func.func private @three() -> (i1, i8, i16)

// CHECK-LABEL: @result_lists
// CHECK: %[[R:.*]]:3 = call @three()
// CHECK: return %[[R]]#2, %[[R]]#1, %[[R]]#0 : i16, i8, i1
func.func @result_lists() -> (i16, i8, i1) {
  %first, // A comment may split the list.
  %rest:2 = call @three() : () -> (i1, i8, i16)
  return %rest#1, %rest, %first : i16, i8, i1
}

// CHECK-LABEL: @use_before_definition_in_the_text
// CHECK: ^bb1:
// CHECK-NEXT: return %[[LATE:.*]] : i32
// CHECK: %[[LATE]] = arith.constant 1
func.func @use_before_definition_in_the_text() -> i32 {
  cf.br ^define
^use:
  return %late : i32
^define:
  %late = arith.constant 1 : i32
  cf.br ^use
}

// CHECK-LABEL: @unreachable_code_may_use_anything
// CHECK: %[[SELF:.*]] = arith.addi %[[SELF]], %[[SELF]]
func.func @unreachable_code_may_use_anything() {
  return
^dead:
  %self = arith.addi %self, %self : i32
  cf.br ^dead
}

// CHECK-LABEL: @one_line() {
// CHECK-NEXT: return
func.func @one_line() {return}

// CHECK-LABEL: @older_segment_spellings
// CHECK-COUNT-2: cf.cond_br %arg0, ^{{.*}}(%arg0 : i1), ^
func.func @older_segment_spellings(%c: i1) {
  "cf.cond_br"(%c, %c)[^a, ^end] {operand_segment_sizes = array<i32: 1, 1, 0>} : (i1, i1) -> ()
^a(%x: i1):
  "cf.cond_br"(%c, %c)[^a, ^end] {operand_segment_sizes = dense<[1, 1, 0]> : vector<3xi32>} : (i1, i1) -> ()
^end:
  return
}

// CHECK-LABEL: @property_outranks_attribute
// CHECK: arith.cmpi slt
func.func @property_outranks_attribute(%x: i32) {
  %less = "arith.cmpi"(%x, %x) <{predicate = 2}> {predicate = 0} : (i32, i32) -> i1
  return
}

// CHECK-LABEL: @results_in_parentheses
// CHECK: outs(%arg0 : memref<2xf32>){{$}}
// CHECK: outs(%arg1 : tensor<2xf32>) -> tensor<2xf32>
func.func @results_in_parentheses(%m: memref<2xf32>, %t: tensor<2xf32>, %zero: f32) {
  linalg.fill ins(%zero : f32) outs(%m : memref<2xf32>) -> ()
  %zeros = linalg.fill ins(%zero : f32) outs(%t : tensor<2xf32>) -> (tensor<2xf32>)
  return
}

// CHECK-LABEL: @bits_above_an_element_are_dropped
// CHECK: arith.constant dense<1> : vector<2xi4>
func.func @bits_above_an_element_are_dropped() {
  %ones = arith.constant dense<"0x01F1"> : vector<2xi4>
  return
}

// MLIR 22 cannot read a result number on a switch's edge in the custom form.
// CHECK-LABEL: @switch_on_numbered_results
// CHECK: "cf.switch"(%{{.*}}#1, %{{.*}}#0)
func.func @switch_on_numbered_results() {
  %r:3 = call @three() : () -> (i1, i8, i16)
  cf.switch %r#1 : i8, [default: ^end(%r#0 : i1)]
^end(%x: i1):
  return
}
