fn main() -> std::process::ExitCode {
    oxide_translate::main()
}
