//! The `gpupad` command.

mod allocator;

fn main() -> std::process::ExitCode {
    gpupad::run_cli()
}
