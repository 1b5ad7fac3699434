// RUN: oxide-opt %s | oxide-filecheck %s --check-prefix=PLAIN --implicit-check-not='loc('
// RUN: oxide-opt %s --print-locations > %t.first
// RUN: oxide-filecheck %s < %t.first
// RUN: oxide-opt %t.first --print-locations | diff %t.first -

#caller = loc("caller.rs":9:5)
// PLAIN: @each_kind
func.func @each_kind(%unused: i32 loc("a.rs":1:1)) {
  // CHECK: arith.constant 0 : i32 loc("{{.*}}locations.mlir":[[#@LINE+1]]:8)
  %0 = arith.constant 0 : i32
  // CHECK: arith.constant 1 : i32 loc("a.rs":2:3)
  %1 = arith.constant 1 : i32 loc("a.rs":2:3)
  // CHECK: loc(callsite("name"("a.rs":4:0) at "caller.rs":9:5))
  %2 = arith.constant 2 : i32 loc(callsite("name"("a.rs":4) at #caller))
  // CHECK: loc(fused<"why">["a.rs":5:1 to 5:9, unknown])
  %3 = arith.constant 3 : i32 loc(fused<"why">["a.rs":5:1 to :9, unknown])
  // CHECK: return loc("late.rs":6:7)
  return loc(#defined_at_the_end)
}
#defined_at_the_end = loc("late.rs":6:7)
