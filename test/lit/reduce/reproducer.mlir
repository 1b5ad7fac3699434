// A pass that panics leaves its input, its pipeline and a command that reduces them.
// RUN: mkdir "it's here" && export TMPDIR="$PWD/it's here"
// RUN: exits 70 faulty-opt %s -passes='func.func(cse),inline{threshold=5},panic-on-division,dce' 2> report
// RUN: grep "note: the pass 'panic-on-division' crashed" report
// RUN: grep -F 'pipeline: "builtin.module(func(func.func(cse)),inline{threshold=5},panic-on-division)"' "$TMPDIR"/*/input.mlir
// RUN: eval "$(grep '^  oxide-reduce' report)"
// RUN: test $(wc -l < crash.mlir) -lt 10 && not grep muli crash.mlir
// RUN: exits 70 faulty-opt crash.mlir --run-reproducer
// RUN: test $(ls "$TMPDIR" | wc -l) = 1

// With the flag, the file has the one pass and the IR that it got, even after a signal.
// RUN: exits 134 faulty-opt %s -passes=cse,abort --mlir-pass-pipeline-crash-reproducer=local.mlir
// RUN: grep -F '"builtin.module(abort)"' local.mlir && test $(grep -c arith.muli local.mlir) = 1
// RUN: exits 134 faulty-opt local.mlir --run-reproducer
// RUN: oxide-opt %s -passes=cse --crash-reproducer=none.mlir && not test -e none.mlir

// RUN: exits 1 oxide-opt %s --run-reproducer 2>&1 | grep 'records no pipeline'

func.func @mean_square(%x: i32, %n: i32) -> i32 {
  %a = arith.muli %x, %x : i32
  %b = arith.muli %x, %x : i32
  %sum = arith.addi %a, %b : i32
  %mean = arith.divsi %sum, %n : i32
  return %mean : i32
}
