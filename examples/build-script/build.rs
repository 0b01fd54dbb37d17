//! Compiles `src/image.cu` to a fatbin in `OUT_DIR`.

use std::error::Error;
use std::path::Path;
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src/image.cu");
    let fatbin = Path::new(&std::env::var("OUT_DIR")?).join("image.fatbin");
    let status = Command::new("nvcc")
        .args([75, 80, 90].map(|sm| format!("-gencode=arch=compute_{sm},code=sm_{sm}")))
        // The PTX serves later GPUs, the dry run and the strict checks.
        .args(["-gencode=arch=compute_90,code=compute_90", "-fatbin", "src/image.cu", "-o"])
        .arg(fatbin)
        .status()
        .map_err(|error| format!("cannot run nvcc: {error}"))?;
    if status.success() { Ok(()) } else { Err(format!("nvcc failed: {status}").into()) }
}
