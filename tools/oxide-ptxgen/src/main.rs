fn main() -> std::process::ExitCode {
    oxide_ptxgen::main()
}
