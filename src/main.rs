fn main() -> std::process::ExitCode {
    proofgate::main()
}
