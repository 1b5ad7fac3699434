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
