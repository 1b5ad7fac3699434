// Shapes that look like what the loop passes handle, and are not.
// RUN: split-file %s %t
// RUN: check() { oxide-opt %t/$2 -passes=$1,dce --verify-each | oxide-filecheck %t/$2; }
// RUN: check version-loops code-after-a-trap
// RUN: check version-loops wide-comparison
// RUN: check unroll-loops other-provenance
// RUN: check narrow-integers slow-fixed-point

//--- code-after-a-trap
// `%i` is used in a block that the trap's block also leads to, so that branch is no check.
// CHECK: llvm.load
// CHECK-NOT: llvm.load
llvm.func @f(%n: i64, %len: i64, %p: !llvm.ptr) -> i64 {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  llvm.br ^loop(%zero : i64)
^loop(%i: i64):
  %fits = llvm.icmp "ult" %i, %len : i64
  llvm.cond_br %fits, ^body, ^trap
^body:
  %value = llvm.load volatile %p : !llvm.ptr -> i32
  %next = llvm.add %i, %one : i64
  %more = llvm.icmp "ult" %next, %n : i64
  llvm.cond_br %more, ^loop(%next : i64), ^done
^trap:
  llvm.intr.trap
  llvm.br ^done
^done:
  llvm.return %i : i64
}

//--- wide-comparison
// The index comes from a comparison of integers that are too wide to have a range.
// CHECK: llvm.icmp "eq" {{.*}} : i128
// CHECK: llvm.intr.trap
llvm.func @f(%len: i64, %p: !llvm.ptr, %key: i128) {
  llvm.br ^loop
^loop:
  %value = llvm.load volatile %p : !llvm.ptr -> i128
  %is_key = llvm.icmp "eq" %value, %key : i128
  %index = llvm.zext %is_key : i1 to i64
  %fits = llvm.icmp "ult" %index, %len : i64
  llvm.cond_br %fits, ^loop, ^trap
^trap:
  llvm.intr.trap
  llvm.unreachable
}

//--- other-provenance
// The address is `%q`'s plus an offset, but it is a pointer into `%p`'s object, and must stay one.
// CHECK-NOT: llvm.getelementptr %arg1
// CHECK-COUNT-5: llvm.store
llvm.func @f(%p: !llvm.ptr, %q: !llvm.ptr, %n: i64, %stride: i64) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %p_address = llvm.ptrtoint %p : !llvm.ptr to i64
  %q_address = llvm.ptrtoint %q : !llvm.ptr to i64
  %gap = llvm.sub %q_address, %p_address : i64
  llvm.br ^loop(%zero : i64)
^loop(%i: i64):
  %offset = llvm.mul %i, %stride : i64
  %bytes = llvm.add %gap, %offset : i64
  %at = llvm.getelementptr %p[%bytes] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  llvm.store %i, %at : i64, !llvm.ptr
  %next = llvm.add %i, %one : i64
  %more = llvm.icmp "ult" %next, %n : i64
  llvm.cond_br %more, ^loop(%next : i64), ^done
^done:
  llvm.return
}

//--- slow-fixed-point
// A large value takes more rounds to reach `%a` than the range analysis makes, so `%a` stays wide.
// CHECK: ^bb1(%[[A:[a-z0-9]+]]: i64
// CHECK: llvm.store %[[A]],
llvm.func @f(%large: i64, %out: !llvm.ptr) {
  %z = llvm.mlir.constant(0 : i64) : i64
  llvm.br ^loop(%z, %z, %z, %z, %z, %z, %z, %z, %z, %z, %z, %z, %z, %z, %z, %z
      : i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64)
^loop(%a: i64, %b: i64, %c: i64, %d: i64, %e: i64, %f: i64, %g: i64, %h: i64,
      %i: i64, %j: i64, %k: i64, %l: i64, %m: i64, %n: i64, %o: i64, %p: i64):
  llvm.store %a, %out : i64, !llvm.ptr
  llvm.br ^loop(%b, %c, %d, %e, %f, %g, %h, %i, %j, %k, %l, %m, %n, %o, %p, %large
      : i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64)
}
