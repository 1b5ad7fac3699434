//! Reads IR, runs passes on it and prints the result.

// An op is several small allocations, so the allocator shows in every profile.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    oxide_opt::Opt::default().main()
}
