//! Builds the stand-in driver as a current and as an old `libcuda.so`.
//!
//! Stable cargo cannot depend on another package's `cdylib`, so this calls rustc itself.

use std::error::Error;
use std::path::Path;
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=stand-in/src");
    println!("cargo::rustc-env=FIXTURES={}/kernels", std::env::var("CARGO_MANIFEST_DIR")?);
    if std::env::var("CARGO_CFG_TARGET_OS")? != "linux" {
        return Ok(());
    }
    for (name, flags) in [("current", &[][..]), ("old", &["--cfg", "old_driver"])] {
        let folder = Path::new(&std::env::var("OUT_DIR")?).join(name);
        std::fs::create_dir_all(&folder)?;
        let status = Command::new(std::env::var("RUSTC")?)
            .args([
                "stand-in/src/lib.rs",
                "--edition=2024",
                "--crate-type=cdylib",
                "-Copt-level=2",
                "-Cstrip=debuginfo",
            ])
            // With this name, whoever asks for libcuda.so gets the copy that a test has loaded.
            .args(["-Clink-arg=-Wl,-soname,libcuda.so", "--cap-lints=allow", "-o"])
            .arg(folder.join("libcuda.so"))
            .args(flags)
            .status()?;
        if !status.success() {
            return Err(format!("the {name} stand-in driver did not build").into());
        }
    }
    Ok(())
}
