// RUN: %roundtrip | oxide-filecheck %s
// RUN: not oxide-translate --to-llvmir %s 2>&1 | grep 'LLVM has no struct that holds itself'

// CHECK: @f(!llvm.struct<"a", (i8, struct<"b", (struct<"a">)>)>, !llvm.struct<"b", (struct<"a", (i8, struct<"b">)>)>)
llvm.func @f(!llvm.struct<"a", (i8, struct<"b", (struct<"a">)>)>, !llvm.struct<"b", (struct<"a", (i8, struct<"b">)>)>)
