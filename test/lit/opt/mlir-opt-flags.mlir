// RUN: opt="oxide-opt %s -allow-unregistered-dialect=true -mlir-disable-threading -verify-each=0 -verify-roundtrip"

// RUN: $opt -mlir-print-local-scope -split-input-file -split-input-file | oxide-filecheck %s --check-prefix=LOCAL
// LOCAL-NOT: #map
// LOCAL: affine.apply affine_map<(d0) -> (d0 + 1)>(%arg0)

// RUN: $opt -cse -cse -mlir-print-ir-after-all -mlir-print-ir-after-change 2>&1 >/dev/null | grep -c 'IR after' | grep -x 1
// RUN: $opt -pass-pipeline='any(any(cse),func.func(any(dce)))' | diff - <($opt -cse -dce)

// RUN: $opt -pass-pipeline='builtin.module(gpu.module(cse,symbol-dce))' | oxide-filecheck %s --check-prefix=NESTED
// NESTED-COUNT-2: affine.apply
// NESTED: @dead
// NESTED: module @kernels
// NESTED-NOT: @inner_dead
// RUN: exits 2 $opt -pass-pipeline='gpu.module(llvm-opt)' 2>&1 | grep 'takes the whole module'

// RUN: $opt -one-shot-bufferize=bufferize-function-boundaries | diff - <($opt -one-shot-bufferize)

// RUN: $opt -symbol-dce | oxide-filecheck %s --check-prefix=DCE --implicit-check-not=dead
// DCE: @named_by_an_unknown_attribute

// RUN: $opt -canonicalize='test-convergence top-down=0 region-simplify=aggressive max-iterations=-1' | diff - <($opt -canonicalize)
// RUN: $opt -canonicalize=region-simplify=disabled | grep cf.br
// RUN: $opt -canonicalize | not grep cf.br
// RUN: exits 1 $opt -canonicalize='test-convergence max-iterations=1 max-num-rewrites=1' 2>&1 | grep 'did not converge'
// RUN: exits 2 $opt -canonicalize=region-simplify=some 2>&1 | grep 'normal or aggressive or disabled'

func.func @twice(%i: index) -> (index, index) {
  %a = affine.apply affine_map<(d0) -> (d0 + 1)>(%i)
  %b = affine.apply affine_map<(d0) -> (d0 + 1)>(%i)
  "toy.use"() {target = #toy.reference<@named_by_an_unknown_attribute>} : () -> ()
  cf.br ^next
^next:
  return %a, %b : index, index
}
func.func private @named_by_an_unknown_attribute()
func.func private @dead() {
  call @dead() : () -> ()
  %0 = memref.get_global @dead_table : memref<1xi8>
  return
}
memref.global "private" @dead_table : memref<1xi8>
gpu.module @kernels {
  func.func private @inner_dead()
}
