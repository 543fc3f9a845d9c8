fn main() -> std::process::ExitCode {
    lanyard_cli::main(lanyard_broker::serve)
}
