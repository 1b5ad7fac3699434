//! Keeps the library loaded after `dlclose`, since its threads and signal handlers live on.

fn main() {
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
