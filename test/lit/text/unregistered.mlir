// RUN: %roundtrip --allow-unregistered-dialect | oxide-filecheck %s
// RUN: exits 1 oxide-opt %s 2>&1 | oxide-filecheck %s --check-prefix=REFUSED

#size = 4 : i32
// CHECK-LABEL: @carried
// CHECK: %[[R:.*]] = "toy.loop"() <{step = 2 : i64}> ({
// CHECK: "toy.jump"()[^bb1] : () -> ()
// CHECK: }) {how = #toy.mode<a -> b, [4 : i32]>} : () -> !toy.thing<"x>", 2x?>
// CHECK: "toy.return"(%[[R]])
func.func @carried() {
  // REFUSED: op 'toy.loop' is unknown (--allow-unregistered-dialect
  %r = "toy.loop"() <{step = 2}> ({
    "toy.jump"()[^next] : () -> ()
  ^next:
    "toy.end"() : () -> ()
  }) {how = #toy.mode<a   -> b, [#size]>} : () -> !toy.thing<"x>", 2x?>
  "toy.return"(%r) : (!toy.thing<"x>", 2x?>) -> ()
}

// CHECK-LABEL: @only_a_comment_is_dropped
// CHECK-SAME: {a = #toy.link<file://a>, b = #toy.pair<1, 2>, c = #toy.number<1> : i8}
func.func private @only_a_comment_is_dropped() attributes {a = #toy.link<file://a>, b = #toy.pair<1, // first
  2>, c = #toy.number<1> : i8}
