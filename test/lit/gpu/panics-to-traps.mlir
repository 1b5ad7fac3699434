// RUN: oxide-opt %s -passes=panics-to-traps | oxide-filecheck %s

llvm.func @__oxide_panic(i32) attributes {passthrough = ["noreturn", "cold"]}
llvm.func @_ZN4core6result13unwrap_failed17h0123456789abcdefE() attributes {passthrough = ["noreturn", "cold"]}
llvm.func @_ZN4mine7give_up17h0123456789abcdefE() attributes {passthrough = ["noreturn", "cold"]}

// CHECK-LABEL: llvm.func @hook(
// CHECK-NEXT: llvm.intr.trap
// CHECK-NEXT: llvm.unreachable
llvm.func @hook(%line: i32) {
  llvm.call @__oxide_panic(%line) : (i32) -> ()
  llvm.unreachable
}

// CHECK-LABEL: llvm.func @of_core() attributes {always_inline,
// CHECK-NEXT: llvm.intr.trap
llvm.func @of_core() attributes {no_inline, passthrough = ["noreturn", "cold"]} {
  llvm.call @_ZN4core6result13unwrap_failed17h0123456789abcdefE() : () -> ()
  llvm.unreachable
}

// CHECK-LABEL: llvm.func @users_own_stays(
// CHECK-NEXT: llvm.call @_ZN4mine
llvm.func @users_own_stays() {
  llvm.call @_ZN4mine7give_up17h0123456789abcdefE() : () -> ()
  llvm.unreachable
}
