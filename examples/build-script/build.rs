//! Compiles `src/image.cu` to PTX in `OUT_DIR`.

use std::error::Error;
use std::path::Path;
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src/image.cu");
    let ptx = Path::new(&std::env::var("OUT_DIR")?).join("image.ptx");
    let status = Command::new("nvcc")
        .args(["-ptx", "-arch=sm_75", "src/image.cu", "-o"])
        .arg(ptx)
        .status()
        .map_err(|error| format!("cannot run nvcc: {error}"))?;
    if status.success() { Ok(()) } else { Err(format!("nvcc failed: {status}").into()) }
}
