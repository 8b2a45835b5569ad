#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| extsort_mr::fuzz::grep(bytes));
