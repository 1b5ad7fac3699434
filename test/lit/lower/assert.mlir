// A failed cf.assert is a panic on the CPU, also through lowered text, and a trap on a GPU.

// RUN: exits 101 oxide-run %s 2>&1 | oxide-filecheck %s
// RUN: oxide-opt %s -passes=lower-to-llvm | exits 101 oxide-run - 2>&1 | oxide-filecheck %s
// RUN: oxide-ptxgen %s | oxide-filecheck %s --check-prefix=PTX --implicit-check-not=printf

// PTX: .entry check(
// PTX: trap;
func.func @check(%holds: i1) attributes {gpu.kernel} {
  cf.assert %holds, "does not hold"
  return
}

func.func @main() -> i32 {
  %false = arith.constant false
  // CHECK: assert.mlir:[[@LINE+2]]:3
  // CHECK: 100% wrong
  cf.assert %false, "100% wrong"
  %zero = arith.constant 0 : i32
  return %zero : i32
}
