#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| lanekeeper::fuzz::socket_messages(bytes));
