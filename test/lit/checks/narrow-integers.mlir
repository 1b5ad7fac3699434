// RUN: oxide-opt %s -passes=narrow-integers,dce --verify-each -o %t.mlir
// RUN: oxide-filecheck %s < %t.mlir
// RUN: same() { for file in %s %t.mlir; do run-kernel $file --kernel "$@" --arg 'i64[1]' || { [ $? = 101 ] && echo trap; }; done | xargs; }

// The bounds of `low` and `high` rest on each other, and on the test of the loop.
// RUN: same search --arg i32:2147483647 --arg i64:2000000000 | grep -x '2000000000 2000000000'
// CHECK-LABEL: @search
// CHECK: ^bb1(%{{.*}}: i32, %{{.*}}: i32):
// CHECK: llvm.lshr {{.*}} : i32
llvm.func @search(%size: i32, %key: i64, %out: !llvm.ptr) attributes {nvvm.kernel} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %small = llvm.mlir.constant(2147483647 : i64) : i64
  %wide = llvm.zext %size : i32 to i64
  %len = llvm.and %wide, %small : i64
  llvm.br ^loop(%zero, %len : i64, i64)
^loop(%low: i64, %high: i64):
  %more = llvm.icmp "ult" %low, %high : i64
  llvm.cond_br %more, ^body, ^done
^body:
  %sum = llvm.add %low, %high : i64
  %middle = llvm.lshr %sum, %one : i64
  %above = llvm.add %middle, %one : i64
  %is_less = llvm.icmp "ult" %middle, %key : i64
  llvm.cond_br %is_less, ^right, ^left
^right:
  llvm.br ^next(%above, %high : i64, i64)
^left:
  llvm.br ^next(%low, %middle : i64, i64)
^next(%new_low: i64, %new_high: i64):
  llvm.br ^loop(%new_low, %new_high : i64, i64)
^done:
  llvm.store %low, %out : i64, !llvm.ptr
  llvm.return
}

// RUN: same leaves_a_last_step_that_does_not_fit --arg i32:-1 --arg i32:-2 | grep -x '8589934588 8589934588'
// CHECK-LABEL: @leaves_a_last_step_that_does_not_fit
// CHECK: llvm.add {{.*}} : i64
llvm.func @leaves_a_last_step_that_does_not_fit(%size: i32, %by: i32, %out: !llvm.ptr) attributes {nvvm.kernel} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %len = llvm.zext %size : i32 to i64
  %step = llvm.zext %by : i32 to i64
  llvm.br ^loop(%zero : i64)
^loop(%i: i64):
  %next = llvm.add %i, %step : i64
  %more = llvm.icmp "ult" %next, %len : i64
  llvm.cond_br %more, ^loop(%next : i64), ^done
^done:
  llvm.store %next, %out : i64, !llvm.ptr
  llvm.return
}

// A length of any size decides as it did, for an index with a sign and for one without.
// RUN: for len in 0 7 2147483648 4294967295 4294967296 4294967303 -2147483649 -2 -1; do \
// RUN:   for index in 0 7 2147483647 -2147483648 -2 -1; do for is_signed in 0 1; do \
// RUN:     same checked --arg i64:$len --arg i32:$index --arg i32:$is_signed | grep -qxE '0 0|trap trap' || exit 1; \
// RUN: done; done; done
// CHECK-LABEL: @checked
// CHECK-NOT: llvm.icmp "ult" {{.*}} : i64
// CHECK-COUNT-2: llvm.icmp "ult" {{.*}} : i32
llvm.func @checked(%len: i64, %index: i32, %is_signed: i32, %out: !llvm.ptr) attributes {nvvm.kernel} {
  %again = llvm.mlir.constant(false) : i1
  %has_sign = llvm.trunc %is_signed : i32 to i1
  llvm.br ^loop
^loop:
  llvm.cond_br %has_sign, ^signed, ^unsigned
^signed:
  %with_sign = llvm.sext %index : i32 to i64
  %first = llvm.icmp "ult" %with_sign, %len : i64
  llvm.cond_br %first, ^next, ^trap
^unsigned:
  %with_zeros = llvm.zext %index : i32 to i64
  %second = llvm.icmp "ule" %len, %with_zeros : i64
  llvm.cond_br %second, ^trap, ^next
^next:
  llvm.cond_br %again, ^loop, ^done
^done:
  llvm.return
^trap:
  llvm.intr.trap
  llvm.unreachable
}
