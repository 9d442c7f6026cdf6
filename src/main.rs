//! The `gpupad` command.

fn main() {}
