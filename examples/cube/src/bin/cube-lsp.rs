//! `oxide-lsp`, with the cube dialect.

fn main() -> std::process::ExitCode {
    oxide_lsp::Lsp::default().dialect(&cube::DIALECT).main()
}
