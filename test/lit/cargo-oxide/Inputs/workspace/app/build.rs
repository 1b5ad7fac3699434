fn main() {
    println!("cargo::rustc-env=ONLY_FOR_APP=1");
}
