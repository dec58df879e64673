fn main() -> std::process::ExitCode {
    hidden_state::run_command(std::env::args_os())
}
