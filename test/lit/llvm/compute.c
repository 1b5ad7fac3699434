// The multiply's result is stored, so it is dead only once its slot is promoted.
// REQUIRES: clang-22
// RUN: clang-22 -O0 -S -emit-llvm %s -o - | oxide-translate --from-llvmir -o %t.mir
// RUN: oxide-opt %t.mir -passes=count-and-dce | tee %t.kept.mir | oxide-filecheck %s --check-prefix=KEPT
// RUN: oxide-opt %t.mir -passes=mem2reg,count-and-dce | tee %t.gone.mir | oxide-filecheck %s --check-prefix=GONE
// RUN: for form in kept gone; do test "$(oxide-run %t.$form.mir --call compute --arg i32:7)" = 8; done

// Bitcode with debug information gives source lines.
// RUN: clang-22 -O0 -g -c -emit-llvm %s -o %t.bc
// RUN: oxide-translate --from-llvmir %t.bc --print-locations | oxide-filecheck %s --check-prefix=LINES

// KEPT: llvm.mul
// GONE-NOT: llvm.mul
// GONE: llvm.add %arg0, %{{.*}} overflow<nsw>
int compute(int x) {
  // LINES: llvm.mul {{.*}}compute.c":[[#@LINE+1]]:16)
  int dead = x * 12345;
  int useful = x + 1;
  return useful;
}
