; The PTX version rises with what the module needs, and no further.
; RUN: split-file %s %t
; RUN: version() { oxide-ptxgen %t/$1.ll | grep -x ".version $2"; }
; RUN: version plain 8.0
; RUN: version large 8.1
; RUN: version multimem 8.1

//--- plain.ll
define ptx_kernel void @k(ptr byval([4096 x i8]) %table) {
  ret void
}
//--- large.ll
define ptx_kernel void @k(ptr byval([4096 x i8]) %table, i8 %more) {
  ret void
}
//--- multimem.ll
define ptx_kernel void @k(ptr %p) {
  call void asm sideeffect "multimem.st.relaxed.sys.global.b32 [$0], 1;", "l"(ptr %p)
  ret void
}
