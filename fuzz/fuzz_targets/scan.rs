//! No bytes make the scanner panic or hang, and the fields of whatever it accepts are distinct.

#![no_main]

use std::collections::HashSet;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| match launch_ptx::scan(bytes) {
    Ok(module) => {
        let fields: HashSet<String> = launch_image::field_names(&module.entries, &["self"]).into_iter().collect();
        assert_eq!(fields.len(), module.entries.len());
    }
    Err(error) => assert!(!error.to_string().is_empty()),
});
