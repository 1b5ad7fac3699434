// Programs that are not kernels, and kernels on memrefs.

// RUN: oxide-run %s | oxide-filecheck %s --check-prefix=MAIN --match-full-lines
// MAIN:      hello
// MAIN-NEXT: -7
llvm.mlir.global internal constant @hello("hello\00")
llvm.func @puts(!llvm.ptr) -> i32
func.func @main() -> i32 {
  %text = llvm.mlir.addressof @hello : !llvm.ptr
  %status = llvm.call @puts(%text) : (!llvm.ptr) -> i32
  %cell = memref.alloc() : memref<i32>
  %value = arith.constant -7 : i32
  memref.store %value, %cell[] : memref<i32>
  %result = memref.load %cell[] : memref<i32>
  memref.dealloc %cell : memref<i32>
  return %result : i32
}

// A function with the name of one in C's library does not take its place.
// RUN: oxide-run %s --call exp --arg f64:1 | oxide-filecheck %s --check-prefix=EXP --match-full-lines
// EXP: -2.718281828459045
func.func @exp(%x: f64) -> f64 {
  %power = math.exp %x : f64
  %result = arith.negf %power : f64
  return %result : f64
}

// The product is rounded before the sum, as in native Rust. Fused, this would be 2^-24.
// RUN: oxide-run %s --call unfused --arg f32:1.000244140625 --arg f32:-1.00048828125 | oxide-filecheck %s --check-prefix=UNFUSED --match-full-lines
// UNFUSED: 0
func.func @unfused(%x: f32, %y: f32) -> f32 {
  %square = arith.mulf %x, %x : f32
  %sum = arith.addf %square, %y : f32
  return %sum : f32
}

// Just above a tie, which a detour through the nearest f32 would round down.
// RUN: oxide-run %s --call narrow --arg f64:257.0000000001 | oxide-filecheck %s --check-prefix=BF16 --match-full-lines
// BF16: 258
func.func @narrow(%x: f64) -> bf16 {
  %result = arith.truncf %x : f64 to bf16
  return %result : bf16
}

// RUN: oxide-run %s --call divide --arg i128:-170141183460469231731687303715884105728 --arg i128:0x100000000000000000000 | oxide-filecheck %s --check-prefix=WIDE --match-full-lines
// WIDE: -140737488355328
func.func @divide(%a: i128, %b: i128) -> i128 {
  %result = arith.divsi %a, %b : i128
  return %result : i128
}

// RUN: exits 101 oxide-run %s --call aborts 2>&1 | oxide-filecheck %s --check-prefix=ABORT
func.func private @abort()
func.func @aborts() {
  // ABORT: functions.mlir:[[#@LINE+1]]:3: panicked: called `abort`
  call @abort() : () -> ()
  return
}

// A flat buffer takes its shape from the memref's type, and a layout is honoured.
// RUN: copy() { "${@:3}" run-kernel %s --kernel copy --block 3,2 --arg "$1" --arg "$2" 2>&1; }
// RUN: copy 'i32[2x3]=iota' 'i32[7]' | oxide-filecheck %s --check-prefix=COPY --match-full-lines
// RUN: copy 'u32[6]=iota' 'i32[7]' | oxide-filecheck %s --check-prefix=COPY --match-full-lines
// COPY:      0 1 2 3 4 5
// COPY-NEXT: 0 0 3 1 4 2 5
// RUN: { copy 'i32[3x2]' 'i32[7]' exits 2; copy 'i32[7]' 'i32[7]' exits 2; copy 'i32[6]' 'i32[6]' exits 2; } | oxide-filecheck %s --check-prefix=SHAPE
// SHAPE: argument 1 is i32[3x2], but `arg0: memref<?x3xi32>` needs a buffer of that shape
// SHAPE: argument 1 is i32[7], but
// SHAPE: argument 2 is i32[6], but
func.func @copy(%from: memref<?x3xi32>, %to: memref<2x3xi32, strided<[1, 2], offset: 1>>) attributes {nvvm.kernel} {
  %x = nvvm.read.ptx.sreg.tid.x : i32
  %y = nvvm.read.ptx.sreg.tid.y : i32
  %column = arith.index_cast %x : i32 to index
  %row = arith.index_cast %y : i32 to index
  %value = memref.load %from[%row, %column] : memref<?x3xi32>
  memref.store %value, %to[%row, %column] : memref<2x3xi32, strided<[1, 2], offset: 1>>
  return
}

// RUN: env RUST_LOG=info oxide-run %s 2>&1 | oxide-filecheck %s --check-prefix=LOG
// LOG: compiling `main` for the CPU
// LOG: running llvm-opt
// LOG: loaded LLVM
// LOG: launching `main`

// RUN: exits 1 env OXIDE_LLVM=%s oxide-run %s 2>&1 | oxide-filecheck %s --check-prefix=NO-LLVM
// NO-LLVM: error: OXIDE_LLVM must name libLLVM 22 or later: {{.*}}functions.mlir
