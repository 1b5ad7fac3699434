llvm.func @scale(%factor: f32, %from: !llvm.ptr, %from_len: i64, %to: !llvm.ptr, %to_len: i64)
    attributes {nvvm.kernel, nvvm.maxntid = array<i32: 64>, oxide.params = [
      {name = "factor", type = "f32", kind = "scalar", element = "f32", size = 4, align = 4},
      {name = "marker", type = "()", kind = "empty", size = 0, align = 1},
      {name = "from", type = "&[f32]", kind = "slice", element = "f32", size = 4, align = 4},
      {name = "to", type = "&mut [f32]", kind = "slice", element = "f32", size = 4, align = 4, writable}]} {
  %thread = nvvm.read.ptx.sreg.tid.x : i32
  %i = llvm.zext %thread : i32 to i64
  %len = llvm.intr.umin(%from_len, %to_len) : (i64, i64) -> i64
  %inside = llvm.icmp "ult" %i, %len : i64
  llvm.cond_br %inside, ^work, ^done
^work:
  %source = llvm.getelementptr %from[%i] : (!llvm.ptr, i64) -> !llvm.ptr, f32
  %target = llvm.getelementptr %to[%i] : (!llvm.ptr, i64) -> !llvm.ptr, f32
  %value = llvm.load %source : !llvm.ptr -> f32
  %scaled = llvm.fmul %value, %factor : f32
  llvm.store %scaled, %target : f32, !llvm.ptr
  llvm.br ^done
^done:
  llvm.return
}
