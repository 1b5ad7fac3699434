fn main() -> std::process::ExitCode {
    oxide_run::main()
}
