// RUN: oxide-opt %s --split-input-file --verify-diagnostics --allow-unregistered-dialect -passes=lower-to-llvm

func.func @unknown_op() {
  // expected-error @below {{'other.thing' op cannot be lowered}}
  "other.thing"() : () -> ()
  return
}

// -----

// expected-error @below {{is not strided}}
func.func private @tiled(memref<4xf32, affine_map<(i) -> (i mod 2)>>)

// -----

// expected-error @below {{LLVM has no type for 'tensor<2xf32>'}}
func.func private @tensor(tensor<2xf32>)

// -----

// expected-error @below {{no address space for "fast"}}
func.func private @space(memref<f32, "fast">)

// -----

func.func @cast(%i: index) -> f32 {
  // expected-error @below {{its operand becomes 'i64', but its result 'f32'}}
  %0 = builtin.unrealized_conversion_cast %i : index to f32
  return %0 : f32
}

// -----

func.func @negative_divisor(%i: index) -> index {
  // expected-error @below {{divides by a number that is not positive}}
  %0 = affine.apply affine_map<(i) -> (i floordiv -2)>(%i)
  return %0 : index
}

// -----

func.func @narrow_atomic(%m: memref<i4>, %x: i4) {
  // expected-error @below {{no machine updates an 'i4' atomically}}
  %0 = memref.atomic_rmw addi %x, %m[] : (i4, memref<i4>) -> i4
  return
}

// -----

func.func @shared_on_the_stack() attributes {gpu.kernel} {
  // expected-error @below {{shared memory must be a 'memref.global'}}
  %0 = memref.alloca() : memref<f32, 3>
  return
}

// -----

// expected-note @below {{it is something else}}
func.func @free(%m: memref<f32>) {
  // expected-error @below {{needs 'free' to be}}
  memref.dealloc %m : memref<f32>
  return
}

// -----

// expected-error @below {{it is not in a function}}
%0 = arith.constant 1 : i32
