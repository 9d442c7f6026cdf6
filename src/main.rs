//! The `gpupad` command.

fn main() -> std::process::ExitCode {
    gpupad::run_cli()
}
