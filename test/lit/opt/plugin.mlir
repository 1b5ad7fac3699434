// RUN: oxide-opt %s -load-pass-plugin=%bin/libshifts%shlibext --allow-unregistered-dialect \
// RUN:   -passes='func(cse,mul-to-shift,dce)' --print-locations --stats 2>%t | oxide-filecheck %s
// RUN: grep '1  mul-to-shift: shifts made' %t

// RUN: cp %bin/libshifts%shlibext bare-name%shlibext
// RUN: oxide-opt -load-pass-plugin=bare-name%shlibext --list-passes | oxide-filecheck %s --check-prefix=LIST
// LIST: mul-to-shift Multiplies by a power of two with a shift.
// LIST: Module passes:

// RUN: not oxide-opt %S/Inputs/sum.mlir -load-pass-plugin=bare-name%shlibext -passes='mul-to-shift{x=1}' 2>&1 \
// RUN:   | oxide-filecheck %s --check-prefix=OPTION
// OPTION: error: 'mul-to-shift' has no option 'x'

// RUN: not oxide-opt %s -load-pass-plugin=absent.so 2>&1 | oxide-filecheck %s --check-prefix=ABSENT
// ABSENT: error: cannot load the plugin 'absent.so': No such file
// RUN: not oxide-opt %s -load-pass-plugin=%s 2>&1 | oxide-filecheck %s --check-prefix=TEXT
// TEXT: error: cannot load the plugin {{.*}}: it is not a shared library

// CHECK-LABEL: func.func @scale
// CHECK-NEXT:    %[[THREE:.*]] = arith.constant 3
// CHECK-NEXT:    %[[SHIFTED:.*]] = arith.shli %arg0, %[[THREE]] : i32 loc("{{.*}}plugin.mlir":[[#@LINE+4]]:
// CHECK-NEXT:    "toy.use"(%[[SHIFTED]]) {kept}
func.func @scale(%x: i32) {
  %eight = arith.constant 8 : i32
  %product = arith.muli %x, %eight : i32
  "toy.use"(%product) {kept} : (i32) -> ()
  return
}
