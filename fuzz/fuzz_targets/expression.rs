#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| gpupad::internals::fuzz_expression(input));
