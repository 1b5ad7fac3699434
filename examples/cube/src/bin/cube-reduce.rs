//! `oxide-reduce`, with the cube dialect.

fn main() -> std::process::ExitCode {
    oxide_reduce::Reduce::default().dialect(&cube::DIALECT).main()
}
