//! The assembler's view of guarded kernels.

use std::process::Command;

use launch_analysis::Signature;
use launch_guard::{Kernel, Mode, Options, Placed, Variables};
use launch_ptx::{Outline, scan};

use crate::options;

#[test]
#[ignore = "needs the ptxas of CUDA 13.2 or later on PATH"]
fn ptxas_accepts_all_our_guarded_kernels() {
    let files = "guard/faults guard/faults-debug guard/holes guard/structs guard/structs-debug guard/speed \
        guard/right guard/right-debug memory/kernels memory/kernels-debug memory/kernels-sm120 \
        memory/idioms memory/triton-add memory/triton-row-sums dry-run/operands dry-run/masked_store dry-run/sink_load \
        dry-run/wide_registers dry-run/overruns-debug directives shapes slips triton-softmax work zoo zoo-debug";
    let (folder, mut accepted) = (std::path::Path::new(env!("CARGO_TARGET_TMPDIR")), 0);
    let placed = |_: &str| Some(Placed { address: 0x7f00_0000_0000, bytes: 4096 });
    for file in files.split_whitespace() {
        let bytes = std::fs::read(format!("{}/{file}.ptx", env!("FIXTURES"))).unwrap();
        let (module, outline) = (scan(&bytes).unwrap(), Outline::read(&bytes).unwrap());
        for (entry, mode) in module.entries.iter().flat_map(|entry| [(entry, Mode::Checked), (entry, Mode::Safe)]) {
            let kernel = Kernel::decode(&bytes, &outline, &entry.name).unwrap();
            if kernel.check_guardable(mode).is_err() {
                continue;
            }
            let buffers = kernel.likely_buffers(&Signature::read(entry, &bytes, Some(&outline)));
            let options =
                Options { max_registers: Some(64), variables: Variables::Original(&placed), ..options(mode, &buffers) };
            std::fs::write(folder.join("guarded.ptx"), kernel.guard(&options).unwrap().ptx).unwrap();
            let target =
                Some(module.target.to_string()).filter(|own| own.len() > "sm_90".len()).unwrap_or("sm_90".to_owned());
            let output = Command::new("ptxas")
                .args([if file.ends_with("debug") { "-O0" } else { "-O1" }, "guarded.ptx", "-arch", &target])
                .current_dir(folder)
                .output()
                .unwrap();
            assert!(output.status.success(), "{file}: {}: {}", entry.name, String::from_utf8_lossy(&output.stderr));
            accepted += 1;
        }
    }
    assert!(accepted > 550, "{accepted}");
}
