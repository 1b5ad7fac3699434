// RUN: oxide-opt %s -passes=internalize | oxide-filecheck %s --check-prefix=ALL --implicit-check-not=@unused
// RUN: oxide-opt %s -passes='internalize{keep="scale<f32>"}' | oxide-filecheck %s --check-prefix=ONE --implicit-check-not=@blur
// RUN: not oxide-opt %s -passes='internalize{keep=absent}' 2>&1 | grep 'there is no function `absent`'
// RUN: oxide-opt %s -passes=legalize-kernel-names,legalize-kernel-names,internalize,legalize-symbols | oxide-filecheck %s --check-prefix=NAMES

// ALL: llvm.mlir.global internal @"a table"
// ALL: llvm.func internal @"core::sum"
// ALL: llvm.func @"scale<f32>"
// ALL: llvm.func @blur(

// ONE: llvm.func internal @"core::sum"
// ONE: llvm.func @"scale<f32>"

// A kernel that is named as another's parameter comes first.
// NAMES: llvm.mlir.global internal @a_table$_1
// NAMES: llvm.func internal @core__sum$_0
// NAMES: llvm.func @blur_param_0(
// NAMES: llvm.func @scale$3cf32$3e() attributes {nvvm.kernel, oxide.name = "scale<f32>"}
// NAMES: llvm.func @blur(
// NAMES: llvm.func @vprintf$(
llvm.mlir.global @"a table"(7 : i32) : i32
llvm.func @unused() {
  llvm.return
}
llvm.func @"core::sum"() -> !llvm.ptr {
  %table = llvm.mlir.addressof @"a table" : !llvm.ptr
  llvm.return %table : !llvm.ptr
}
llvm.func @"scale<f32>"() attributes {nvvm.kernel} {
  %table = llvm.call @"core::sum"() : () -> !llvm.ptr
  llvm.return
}
llvm.func @blur(%x: i32) attributes {nvvm.kernel} {
  llvm.return
}
llvm.func @blur_param_0() attributes {nvvm.kernel} {
  llvm.return
}
llvm.func @vprintf() attributes {nvvm.kernel} {
  llvm.return
}
