fn main() -> std::process::ExitCode {
    oxide_filecheck::main()
}
