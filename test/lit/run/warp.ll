; Warp operations on the CPU. Each kernel writes one row of eight numbers for each operation.

; A block of eight, in segments of four lanes. The full mask passes over lanes that do not exist.
; RUN: run-kernel %s --kernel shuffles --block 8 --arg 'i32[48]' | xargs -n8 | oxide-filecheck %s --check-prefix=SHUFFLE --match-full-lines
; SHUFFLE:      2 2 2 2 6 6 6 6
; SHUFFLE-NEXT: 0 0 1 2 4 4 5 6
; SHUFFLE-NEXT: 2 3 2 3 6 7 6 7
; SHUFFLE-NEXT: 0 1 2 3 1 0 3 2
; SHUFFLE-NEXT: 1 1 1 0 1 1 1 0
; SHUFFLE-NEXT: 7 7 7 7 7 7 7 7
define ptx_kernel void @shuffles(ptr %out) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  %index = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %lane, i32 6, i32 u0x1c1f)
  %up = call i32 @llvm.nvvm.shfl.sync.up.i32(i32 -1, i32 %lane, i32 1, i32 u0x1c00)
  %down = call i32 @llvm.nvvm.shfl.sync.down.i32(i32 -1, i32 %lane, i32 2, i32 u0x1c1f)
  %across = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %lane, i32 5, i32 u0x1c1f)
  %pair = call {i32, i1} @llvm.nvvm.shfl.sync.down.i32p(i32 -1, i32 %lane, i32 1, i32 u0x1c1f)
  %valid = extractvalue {i32, i1} %pair, 1
  %float = uitofp i32 %lane to float
  %last = call float @llvm.nvvm.shfl.sync.idx.f32(i32 255, float %float, i32 7, i32 31)
  %whole = fptoui float %last to i32
  call void @row(ptr %out, i32 0, i32 %index)
  call void @row(ptr %out, i32 1, i32 %up)
  call void @row(ptr %out, i32 2, i32 %down)
  call void @row(ptr %out, i32 3, i32 %across)
  call void @flag(ptr %out, i32 4, i1 %valid)
  call void @row(ptr %out, i32 5, i32 %whole)
  ret void
}

; Lanes 0 to 2 and lanes 3 to 7 work apart, under their own masks. Lane l holds l / 2 - 2.
; RUN: run-kernel %s --kernel groups --block 8 --arg 'i32[112]' | xargs -n8 | oxide-filecheck %s --check-prefix=GROUPS --match-full-lines
; GROUPS:      7 7 7 8 8 8 8 8
; GROUPS-NEXT: 1 1 1 0 0 0 0 0
; GROUPS-NEXT: 1 1 1 1 1 1 1 1
; GROUPS-NEXT: 1 1 1 0 0 0 0 0
; GROUPS-NEXT: 3 3 4 8 48 48 192 192
; GROUPS-NEXT: 7 7 7 0 0 0 0 0
; GROUPS-NEXT: -5 -5 -5 1 1 1 1 1
; GROUPS-NEXT: -2 -2 -2 -1 -1 -1 -1 -1
; GROUPS-NEXT: -1 -1 -1 1 1 1 1 1
; GROUPS-NEXT: -2 -2 -2 0 0 0 0 0
; GROUPS-NEXT: -1 -1 -1 -1 -1 -1 -1 -1
; GROUPS-NEXT: -2 -2 -2 0 0 0 0 0
; GROUPS-NEXT: 3 3 3 7 7 7 7 7
; GROUPS-NEXT: 3 3 3 3 3 3 3 3
define ptx_kernel void @groups(ptr %out) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  %first = icmp ult i32 %lane, 3
  %mask = select i1 %first, i32 7, i32 248
  %half = lshr i32 %lane, 1
  %value = sub i32 %half, 2
  %negative = icmp slt i32 %value, 0
  %wide = zext i1 %negative to i64
  %high = shl i64 %wide, 40
  call void @llvm.nvvm.bar.warp.sync(i32 %mask)
  %ballot = call i32 @llvm.nvvm.vote.ballot.sync(i32 %mask, i1 %negative)
  %all = call i1 @llvm.nvvm.vote.all.sync(i32 %mask, i1 %negative)
  %any = call i1 @llvm.nvvm.vote.any.sync(i32 %mask, i1 %negative)
  %uniform = call i1 @llvm.nvvm.vote.uni.sync(i32 %mask, i1 %negative)
  %peers = call i32 @llvm.nvvm.match.any.sync.i32(i32 %mask, i32 %value)
  %pair = call {i32, i1} @llvm.nvvm.match.all.sync.i64p(i32 %mask, i64 %high)
  %same = extractvalue {i32, i1} %pair, 0
  %sum = call i32 @llvm.nvvm.redux.sync.add(i32 %value, i32 %mask)
  %min = call i32 @llvm.nvvm.redux.sync.min(i32 %value, i32 %mask)
  %max = call i32 @llvm.nvvm.redux.sync.max(i32 %value, i32 %mask)
  %umin = call i32 @llvm.nvvm.redux.sync.umin(i32 %value, i32 %mask)
  %umax = call i32 @llvm.nvvm.redux.sync.umax(i32 %value, i32 %mask)
  %and = call i32 @llvm.nvvm.redux.sync.and(i32 %value, i32 %mask)
  %or = call i32 @llvm.nvvm.redux.sync.or(i32 %lane, i32 %mask)
  %xor = call i32 @llvm.nvvm.redux.sync.xor(i32 %lane, i32 %mask)
  call void @row(ptr %out, i32 0, i32 %ballot)
  call void @flag(ptr %out, i32 1, i1 %all)
  call void @flag(ptr %out, i32 2, i1 %any)
  call void @flag(ptr %out, i32 3, i1 %uniform)
  call void @row(ptr %out, i32 4, i32 %peers)
  call void @row(ptr %out, i32 5, i32 %same)
  call void @row(ptr %out, i32 6, i32 %sum)
  call void @row(ptr %out, i32 7, i32 %min)
  call void @row(ptr %out, i32 8, i32 %max)
  call void @row(ptr %out, i32 9, i32 %umin)
  call void @row(ptr %out, i32 10, i32 %umax)
  call void @row(ptr %out, i32 11, i32 %and)
  call void @row(ptr %out, i32 12, i32 %or)
  call void @row(ptr %out, i32 13, i32 %xor)
  ret void
}

; Odd lanes take a branch, and all meet again after it.
; RUN: run-kernel %s --kernel active --block 8 --arg 'i32[32]' | xargs -n8 | oxide-filecheck %s --check-prefix=ACTIVE --match-full-lines
; ACTIVE:      0 170 0 170 0 170 0 170
; ACTIVE-NEXT: 255 255 255 255 255 255 255 255
; ACTIVE-NEXT: 0 1 3 7 15 31 63 127
; ACTIVE-NEXT: -2 -4 -8 -16 -32 -64 -128 -256
define ptx_kernel void @active(ptr %out) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  %odd = trunc i32 %lane to i1
  br i1 %odd, label %inside, label %after
inside:
  %some = call i32 @llvm.nvvm.activemask()
  call void @row(ptr %out, i32 0, i32 %some)
  br label %after
after:
  %all = call i32 @llvm.nvvm.activemask()
  %below = call i32 @llvm.nvvm.read.ptx.sreg.lanemask.lt()
  %above = call i32 @llvm.nvvm.read.ptx.sreg.lanemask.gt()
  call void @row(ptr %out, i32 1, i32 %all)
  call void @row(ptr %out, i32 2, i32 %below)
  call void @row(ptr %out, i32 3, i32 %above)
  ret void
}

define internal void @row(ptr %out, i32 %row, i32 %value) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  %address = getelementptr [8 x i32], ptr %out, i32 %row, i32 %lane
  store i32 %value, ptr %address
  ret void
}

define internal void @flag(ptr %out, i32 %row, i1 %flag) {
  %value = zext i1 %flag to i32
  call void @row(ptr %out, i32 %row, i32 %value)
  ret void
}
