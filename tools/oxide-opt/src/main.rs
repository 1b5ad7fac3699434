//! Reads IR, runs passes on it and prints the result.

#[global_allocator]
static ALLOCATOR: oxide_opt::Allocator = oxide_opt::Allocator;

fn main() -> std::process::ExitCode {
    oxide_opt::Opt::default().main()
}
