#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| gpupad::internals::fuzz_blocks("dnxhd", input));
