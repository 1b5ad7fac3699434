fn main() -> std::process::ExitCode {
    oxide_virtual::main()
}
