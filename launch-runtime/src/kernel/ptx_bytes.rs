//! Gets the bytes out of cudarc's `Ptx`.
//!
//! `Ptx::as_bytes` serves only what NVRTC compiled, and `Ptx::to_src` panics on a cubin or a missing file. Nothing but
//! the `Debug` text tells which kind a `Ptx` is. Should that text change, its bytes count as hidden; a test pins it.

use std::io::Write;
use std::path::Path;

use cudarc::nvrtc::Ptx;

/// More than the `Debug` text of any path.
const MAX_DEBUG_BYTES: usize = 8192;

/// The image that cudarc would load for `ptx`, if it can be had.
pub(super) fn bytes_of(ptx: &Ptx) -> Option<Vec<u8>> {
    if let Some(compiled) = ptx.as_bytes() {
        return Some(compiled.to_vec());
    }
    // Writing stops once the buffer is full, so a large image costs no more than a small one.
    let mut start = [0; MAX_DEBUG_BYTES];
    _ = write!(&mut start[..], "{ptx:?}");
    let debug = String::from_utf8_lossy(&start);
    if debug.starts_with("Ptx(Src(") {
        return Some(ptx.to_src().into_bytes());
    }
    let escaped = debug.strip_prefix("Ptx(File(\"")?.trim_end_matches('\0').strip_suffix("\"))")?;
    let path = escaped.replace(r"\\", r"\");
    // A path with any other escape is not read back, and cudarc loads it.
    let is_exact = format!("{:?}", Path::new(&path)) == format!("\"{escaped}\"");
    is_exact.then(|| launch_ptx::read(Path::new(&path)).ok())?
}
