//! No bytes make the decoder, a signature, a dry run or `threads` of their first kernel panic or hang, and a run gives the same twice.

#![no_main]

use launch_analysis::Signature;
use launch_core::__private::Allowed;
use launch_core::Dim3;
use launch_dry_run::{Launch, Passed, Program, Threads};
use launch_ptx::Outline;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let entry = launch_ptx::scan(bytes).ok().and_then(|module| module.entries.into_iter().next());
    entry.iter().for_each(|entry| _ = Signature::read(entry, bytes, Outline::read(bytes).ok().as_ref()).tuple(entry));
    let name = entry.map(|entry| entry.name);
    let Ok(code) = Outline::read(bytes).and_then(|outline| outline.decode(bytes, name.as_deref().unwrap_or("k")))
    else {
        return;
    };
    // The launch varies with the length of the input.
    let (program, threads, seed) = (Program::new(code.clone()), Threads::new(code), bytes.len());
    let value = [1000, 7, u64::MAX, 1 << 31, 0][seed % 5].to_le_bytes();
    let buffer = Passed::Buffer { bytes: 4000, element_size: 4, phase: (seed % 3 * 4) as u8 };
    let pick = |at: usize| {
        if at < seed % 4 {
            buffer
        } else if at == seed % 11 {
            Passed::Null
        } else {
            Passed::Bytes(&value)
        }
    };
    let arguments: Vec<_> = (0..8).map(pick).collect();
    let grid = if seed % 7 == 0 { Dim3::new(i32::MAX as u32, 65535, 65535) } else { Dim3::new(5, 3, 1) };
    let launch = Launch {
        grid,
        block: Dim3::new(32, 4, 2),
        cluster: None,
        cooperative: false,
        shared: 512,
        arguments: &arguments,
        items: &[],
    };
    assert_eq!(program.run(&launch), program.run(&launch));
    assert_eq!(threads.run(&launch, Allowed::NONE), threads.run(&launch, Allowed::NONE));
});
