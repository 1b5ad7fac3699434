// RUN: oxide-opt %s --print-cfg=choose | oxide-filecheck %s --implicit-check-not=digraph
// RUN: oxide-opt %s --print-cfg | oxide-filecheck %s --check-prefixes=CHECK,ALL
// RUN: not oxide-opt %s --print-cfg=absent 2>&1 | oxide-filecheck %s --check-prefix=ABSENT
// ABSENT: error: no function '@absent' has a body

// CHECK:      digraph "choose" {
// CHECK:      bb0 [label="func.func @choose({{.*}}cf.cond_br %arg0, ^bb1, ^bb2\l"];
// CHECK-NEXT: bb0 -> bb1 [label=0];
// CHECK-NEXT: bb0 -> bb2 [label=1];
// CHECK-NEXT: bb1 [label="^bb1:{{.*}}scf.execute_region{{.*}}cf.br ^bb2\l"];
// CHECK-NEXT: bb1 -> bb2;
// CHECK-NEXT: bb2 [label="^bb2:{{.*}}return\l"];
// CHECK-NEXT: }
func.func @choose(%c: i1) {
  cf.cond_br %c, ^yes, ^done
^yes:
  scf.execute_region {
    cf.br ^inner
  ^inner:
    scf.yield
  }
  cf.br ^done
^done:
  return
}

// ALL: digraph "a\"b\\l" {
// ALL: cf.assert %arg0, \"x &amp; y\"\l
func.func @"a\"b\\l"(%c: i1) {
  cf.assert %c, "x & y"
  return
}
