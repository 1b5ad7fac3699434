//! Reads IR, runs passes on it and prints the result.

mod allocator;

fn main() -> std::process::ExitCode {
    oxide_opt::Opt::default().main()
}
