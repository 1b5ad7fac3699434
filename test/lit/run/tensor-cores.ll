; The tensor cores on the CPU give what plain loops give for D = A * B + C. A is 16 by 16, row by
; row; B is stored column by column; C and D have rows of 16.

; RUN: run() { run-kernel %s --arg 'f16[256]=iota' --arg 'f16[256]=iota' --arg 'f32[256]=iota' "$@" | xargs -n16; }
; RUN: run --kernel loops --block 16,16 > %t.wanted
; RUN: run --kernel mma --grid 2 --block 32 | diff - %t.wanted
; RUN: run --kernel wmma --block 32 | diff - %t.wanted
; RUN: oxide-filecheck %s < %t.wanted
; CHECK: {{^}}1240 3161 5082

; RUN: exits 1 run-kernel %s --kernel mma --block 16 --arg 'f16[256]' --arg 'f16[256]' --arg 'f32[256]' 2>&1 | oxide-filecheck %s --check-prefix=HALF
; HALF: error: not all lanes in the mask reach this `mma.{{.*}}m16n8k16

define ptx_kernel void @loops(ptr readonly %a, ptr readonly %b, ptr %c) {
entry:
  %row = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  %column = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %c.at = getelementptr [16 x float], ptr %c, i32 %row, i32 %column
  %start = load float, ptr %c.at
  br label %loop
loop:
  %k = phi i32 [0, %entry], [%next, %loop]
  %sum = phi float [%start, %entry], [%more, %loop]
  %a.at = getelementptr [16 x half], ptr %a, i32 %row, i32 %k
  %b.at = getelementptr [16 x half], ptr %b, i32 %column, i32 %k
  %a.half = load half, ptr %a.at
  %b.half = load half, ptr %b.at
  %x = fpext half %a.half to float
  %y = fpext half %b.half to float
  %product = fmul float %x, %y
  %more = fadd float %sum, %product
  %next = add i32 %k, 1
  %again = icmp ult i32 %next, 16
  br i1 %again, label %loop, label %exit
exit:
  store float %more, ptr %c.at
  ret void
}

define internal <2 x half> @pair(ptr %first, i32 %offset) {
  %address = getelementptr half, ptr %first, i32 %offset
  %pair = load <2 x half>, ptr %address
  ret <2 x half> %pair
}

; Each block takes eight columns.
define ptx_kernel void @mma(ptr readonly %a, ptr readonly %b, ptr %c) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %group = lshr i32 %lane, 2
  %member = and i32 %lane, 3
  %a.first = getelementptr [8 x <2 x half>], ptr %a, i32 %group, i32 %member
  %b.first = getelementptr [8 x [8 x <2 x half>]], ptr %b, i32 %block, i32 %group, i32 %member
  %c0.at = getelementptr [2 x [4 x [2 x float]]], ptr %c, i32 %group, i32 %block, i32 %member
  %c1.at = getelementptr float, ptr %c0.at, i32 1
  %c2.at = getelementptr float, ptr %c0.at, i32 128
  %c3.at = getelementptr float, ptr %c0.at, i32 129
  %a0 = call <2 x half> @pair(ptr %a.first, i32 0)
  %a1 = call <2 x half> @pair(ptr %a.first, i32 128)
  %a2 = call <2 x half> @pair(ptr %a.first, i32 8)
  %a3 = call <2 x half> @pair(ptr %a.first, i32 136)
  %b0 = call <2 x half> @pair(ptr %b.first, i32 0)
  %b1 = call <2 x half> @pair(ptr %b.first, i32 8)
  %c0 = load float, ptr %c0.at
  %c1 = load float, ptr %c1.at
  %c2 = load float, ptr %c2.at
  %c3 = load float, ptr %c3.at
  %d = call {float, float, float, float} @llvm.nvvm.mma.m16n8k16.row.col.f32.f32(
    <2 x half> %a0, <2 x half> %a1, <2 x half> %a2, <2 x half> %a3, <2 x half> %b0, <2 x half> %b1,
    float %c0, float %c1, float %c2, float %c3)
  %d0 = extractvalue {float, float, float, float} %d, 0
  %d1 = extractvalue {float, float, float, float} %d, 1
  %d2 = extractvalue {float, float, float, float} %d, 2
  %d3 = extractvalue {float, float, float, float} %d, 3
  store float %d0, ptr %c0.at
  store float %d1, ptr %c1.at
  store float %d2, ptr %c2.at
  store float %d3, ptr %c3.at
  ret void
}

define ptx_kernel void @wmma(ptr readonly %a, ptr readonly %b, ptr %c) {
  %as = call {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} @llvm.nvvm.wmma.m16n16k16.load.a.row.f16.p0(ptr %a)
  %bs = call {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} @llvm.nvvm.wmma.m16n16k16.load.b.col.stride.f16.p0(ptr %b, i32 16)
  %cs = call {float, float, float, float, float, float, float, float} @llvm.nvvm.wmma.m16n16k16.load.c.row.stride.f32.p0(ptr %c, i32 16)
  %a0 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %as, 0
  %a1 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %as, 1
  %a2 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %as, 2
  %a3 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %as, 3
  %a4 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %as, 4
  %a5 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %as, 5
  %a6 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %as, 6
  %a7 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %as, 7
  %b0 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %bs, 0
  %b1 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %bs, 1
  %b2 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %bs, 2
  %b3 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %bs, 3
  %b4 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %bs, 4
  %b5 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %bs, 5
  %b6 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %bs, 6
  %b7 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %bs, 7
  %c0 = extractvalue {float, float, float, float, float, float, float, float} %cs, 0
  %c1 = extractvalue {float, float, float, float, float, float, float, float} %cs, 1
  %c2 = extractvalue {float, float, float, float, float, float, float, float} %cs, 2
  %c3 = extractvalue {float, float, float, float, float, float, float, float} %cs, 3
  %c4 = extractvalue {float, float, float, float, float, float, float, float} %cs, 4
  %c5 = extractvalue {float, float, float, float, float, float, float, float} %cs, 5
  %c6 = extractvalue {float, float, float, float, float, float, float, float} %cs, 6
  %c7 = extractvalue {float, float, float, float, float, float, float, float} %cs, 7
  %ds = call {float, float, float, float, float, float, float, float} @llvm.nvvm.wmma.m16n16k16.mma.row.col.f32.f32(
    <2 x half> %a0, <2 x half> %a1, <2 x half> %a2, <2 x half> %a3, <2 x half> %a4, <2 x half> %a5, <2 x half> %a6, <2 x half> %a7,
    <2 x half> %b0, <2 x half> %b1, <2 x half> %b2, <2 x half> %b3, <2 x half> %b4, <2 x half> %b5, <2 x half> %b6, <2 x half> %b7,
    float %c0, float %c1, float %c2, float %c3, float %c4, float %c5, float %c6, float %c7)
  %d0 = extractvalue {float, float, float, float, float, float, float, float} %ds, 0
  %d1 = extractvalue {float, float, float, float, float, float, float, float} %ds, 1
  %d2 = extractvalue {float, float, float, float, float, float, float, float} %ds, 2
  %d3 = extractvalue {float, float, float, float, float, float, float, float} %ds, 3
  %d4 = extractvalue {float, float, float, float, float, float, float, float} %ds, 4
  %d5 = extractvalue {float, float, float, float, float, float, float, float} %ds, 5
  %d6 = extractvalue {float, float, float, float, float, float, float, float} %ds, 6
  %d7 = extractvalue {float, float, float, float, float, float, float, float} %ds, 7
  call void @llvm.nvvm.wmma.m16n16k16.store.d.row.stride.f32.p0(ptr %c, float %d0, float %d1, float %d2, float %d3, float %d4, float %d5, float %d6, float %d7, i32 16)
  ret void
}

; The other forms, with the same fragments in every lane: A is (1, 2) and (3, 4), and B is (5, 6).
; Four lanes make a row, so the upper rows get 4 * 17 and the lower 4 * 39, on top of C.
; RUN: run-kernel %s --kernel others --block 32 --arg 'f32[4]' --arg 'f16[4]' | oxide-filecheck %s --check-prefix=OTHERS --match-full-lines
; OTHERS:      68 69 158 159
; OTHERS-NEXT: 68 69 158 159
define ptx_kernel void @others(ptr %wide, ptr %narrow) {
  %floats = call {float, float, float, float} @llvm.nvvm.mma.m16n8k8.row.col.bf16(
    i32 u0x40003f80, i32 u0x40804040, i32 u0x40c040a0, float 0.0, float 1.0, float 2.0, float 3.0)
  %halves = call {<2 x half>, <2 x half>} @llvm.nvvm.mma.m16n8k8.row.col.f16.f16(
    <2 x half> <half 1.0, half 2.0>, <2 x half> <half 3.0, half 4.0>, <2 x half> <half 5.0, half 6.0>,
    <2 x half> <half 0.0, half 1.0>, <2 x half> <half 2.0, half 3.0>)
  store {float, float, float, float} %floats, ptr %wide
  store {<2 x half>, <2 x half>} %halves, ptr %narrow
  ret void
}
