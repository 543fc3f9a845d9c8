fn main() -> std::process::ExitCode {
    lanyard_bridge::main()
}
