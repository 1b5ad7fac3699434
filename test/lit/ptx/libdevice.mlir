// libdevice is used where it is installed, unless that is turned off.
// REQUIRES: libdevice
// RUN: env RUST_LOG=info oxide-ptxgen %s 2>&1 | oxide-filecheck %s --check-prefix=FOUND
// RUN: env RUST_LOG=info oxide-ptxgen %s --no-libdevice 2>&1 | oxide-filecheck %s --check-prefix=BUILT-IN
// RUN: env RUST_LOG=info OXIDE_LIBDEVICE=none oxide-ptxgen %s 2>&1 | oxide-filecheck %s --check-prefix=BUILT-IN
// FOUND: linking {{.*}}libdevice.10.bc
// BUILT-IN: linking the built-in math library
func.func @k(%x: f32, %out: memref<f32>) attributes {nvvm.kernel} {
  %power = math.powf %x, %x : f32
  memref.store %power, %out[] : memref<f32>
  return
}

// Its square roots are the correctly rounded ones.
// RUN: oxide-ptxgen %s | oxide-filecheck %s --check-prefix=EXACT --implicit-check-not=sqrt.approx
// EXACT: sqrt.rn.f32
func.func private @hypotf(f32, f32) -> f32
func.func @length(%x: f32, %y: f32, %out: memref<f32>) attributes {nvvm.kernel} {
  %length = func.call @hypotf(%x, %y) : (f32, f32) -> f32
  memref.store %length, %out[] : memref<f32>
  return
}
