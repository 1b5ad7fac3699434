fn main() -> std::process::ExitCode {
    oxide_lit::main()
}
