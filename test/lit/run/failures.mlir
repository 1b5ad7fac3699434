// Whatever goes wrong in a kernel ends in a message: its place, what happened, and the threads.
// RUN: run() { exits $1 run-kernel %s --kernel "${@:2}" 2>&1; }

llvm.func @__oxide_panic_values(!llvm.ptr, i64, i32, i32, !llvm.ptr, i64, i64, i64)
llvm.mlir.global internal constant @file("kernel.rs")
llvm.mlir.global internal constant @message("block {} gave up at {}")

// Of many threads that panic on many cores, the one reported is the first.
// RUN: run 101 panics --grid 100000 --block 8 --cores 4 | oxide-filecheck %s --check-prefix=PANIC --match-full-lines
// PANIC:      kernel.rs:12:34: panicked: block 70000 gave up at 5
// PANIC-NEXT: in thread (5, 0, 0) of block (70000, 0, 0)
llvm.func @panics() attributes {nvvm.kernel} {
  %thread = nvvm.read.ptx.sreg.tid.x : i32
  %block = nvvm.read.ptx.sreg.ctaid.x : i32
  %five = arith.constant 5 : i32
  %many = arith.constant 70000 : i32
  %late_thread = arith.cmpi uge, %thread, %five : i32
  %late_block = arith.cmpi uge, %block, %many : i32
  %late = arith.andi %late_thread, %late_block : i1
  llvm.cond_br %late, ^panic, ^done
^panic:
  %file = llvm.mlir.addressof @file : !llvm.ptr
  %message = llvm.mlir.addressof @message : !llvm.ptr
  %file_len = arith.constant 9 : i64
  %len = arith.constant 22 : i64
  %line = arith.constant 12 : i32
  %column = arith.constant 34 : i32
  %a = arith.extui %block : i32 to i64
  %b = arith.extui %thread : i32 to i64
  llvm.call @__oxide_panic_values(%file, %file_len, %line, %column, %message, %len, %a, %b) : (!llvm.ptr, i64, i32, i32, !llvm.ptr, i64, i64, i64) -> ()
  llvm.unreachable
^done:
  llvm.return
}

// RUN: run 101 asserts --block 4 | oxide-filecheck %s --check-prefix=ASSERT
// RUN: run 101 asserts --block 4 --gpu-passes | oxide-filecheck %s --check-prefix=TRAP
func.func @asserts() attributes {nvvm.kernel} {
  %early = call @is_early() : () -> i1
  // ASSERT: failures.mlir:[[#@LINE+3]]:3: panicked: too late
  // TRAP: failures.mlir:[[#@LINE+2]]:3: panicked: reached a trap
  // TRAP-NEXT: in thread (3, 0, 0) of block (0, 0, 0)
  cf.assert %early, "too late"
  return
}

func.func private @is_early() -> i1 {
  %thread = nvvm.read.ptx.sreg.tid.x : i32
  %three = arith.constant 3 : i32
  %early = arith.cmpi ult, %thread, %three : i32
  return %early : i1
}

// RUN: run 1 leaves_early --grid 2 --block 8 | oxide-filecheck %s --check-prefix=LEAVES
// RUN: run 1 leaves_early --block 4,2 | oxide-filecheck %s --check-prefix=LEAVES-2D
func.func @leaves_early() attributes {nvvm.kernel} {
  %early = call @is_early() : () -> i1
  scf.if %early {
    // LEAVES: failures.mlir:[[#@LINE+5]]:5: error: not all threads of the block reach this barrier
    // LEAVES-NEXT: in block (0, 0, 0)
    // LEAVES-NEXT: waiting at the barrier at {{.*}}: threads 0 to 2
    // LEAVES-NEXT: already returned: threads 3 to 7
    // LEAVES-2D: already returned: threads (3, 0, 0), (3, 1, 0)
    nvvm.barrier0
  }
  return
}

// RUN: run 1 two_barriers --block 4 | oxide-filecheck %s --check-prefix=TWO
func.func @two_barriers() attributes {nvvm.kernel} {
  %early = call @is_early() : () -> i1
  scf.if %early {
    // TWO: waiting at the barrier at {{.*}}failures.mlir:[[#@LINE+1]]:5: threads 0 to 2
    nvvm.barrier0
  } else {
    // TWO-NEXT: waiting at the barrier at {{.*}}failures.mlir:[[#@LINE+1]]:5: thread 3
    nvvm.barrier0
  }
  return
}

// RUN: run 1 lanes_apart --block 32 --arg i32:-1 | oxide-filecheck %s --check-prefix=LANES
// RUN: run 1 lanes_apart --block 32 --arg i32:5 | oxide-filecheck %s --check-prefix=MASK
// RUN: run-kernel %s --kernel lanes_apart --block 32 --arg i32:7
func.func @lanes_apart(%mask: i32) attributes {nvvm.kernel} {
  %early = call @is_early() : () -> i1
  scf.if %early {
    // LANES: failures.mlir:[[#@LINE+5]]:5: error: not all lanes in the mask reach this `bar.warp.sync`
    // LANES: with mask 0xffffffff at {{.*}}: threads 0 to 2
    // LANES-NEXT: waiting at the barrier at {{.*}}: threads 3 to 31
    // MASK: failures.mlir:[[#@LINE+2]]:5: error: a lane runs this `bar.warp.sync`, but is not in its mask 0x00000005
    // MASK-NEXT: in thread (1, 0, 0)
    nvvm.bar.warp.sync %mask : i32
  }
  nvvm.barrier0
  return
}

// RUN: run 1 runs_off --block 100 --arg 'i32[64]' | oxide-filecheck %s --check-prefix=WILD
// WILD: error: invalid memory access at address 0x
// WILD-NEXT: in thread (64, 0, 0) of block (0, 0, 0)
func.func @runs_off(%out: !llvm.ptr) attributes {nvvm.kernel} {
  %thread = nvvm.read.ptx.sreg.tid.x : i32
  %address = llvm.getelementptr %out[%thread] : (!llvm.ptr, i32) -> !llvm.ptr, i32
  llvm.store volatile %thread, %address : i32, !llvm.ptr
  return
}

// RUN: run 1 recurses --arg 'i32[1]' | oxide-filecheck %s --check-prefix=STACK
// STACK: error: stack overflow
// STACK-NEXT: in thread (0, 0, 0)
func.func @recurses(%out: !llvm.ptr) attributes {nvvm.kernel} {
  call @descend(%out) : (!llvm.ptr) -> ()
  return
}

func.func private @descend(%out: !llvm.ptr) {
  %value = llvm.load volatile %out : !llvm.ptr -> i32
  call @descend(%out) : (!llvm.ptr) -> ()
  llvm.store volatile %value, %out : i32, !llvm.ptr
  return
}

// Inline PTX that the reader refuses is an error for the thread that reaches it.
// RUN: run 1 assembly --block 4 | oxide-filecheck %s --check-prefix=ASM
// RUN: oxide-run %s --kernel assembly --block 3
func.func @assembly() attributes {nvvm.kernel} {
  %early = call @is_early() : () -> i1
  scf.if %early {
  } else {
    // ASM: failures.mlir:[[#@LINE+1]]:5: error: inline PTX (`tcgen05.wait::ld.sync.aligned;`) cannot run on the CPU
    llvm.inline_asm has_side_effects "tcgen05.wait::ld.sync.aligned;", "" : () -> ()
  }
  return
}

// RUN: run 1 undefined | oxide-filecheck %s --check-prefix=UNDEFINED
func.func private @nowhere()
func.func @undefined() attributes {nvvm.kernel} {
  // UNDEFINED-DAG: failures.mlir:[[#@LINE+2]]:3
  // UNDEFINED-DAG: `nowhere` is not defined
  call @nowhere() : () -> ()
  return
}
