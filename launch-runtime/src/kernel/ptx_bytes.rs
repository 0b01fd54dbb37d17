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
    launch_ptx::read(Path::new(&unescaped(escaped)?)).ok()
}

/// The reverse of `Debug`, for a path that is Unicode. Besides quotes and backslashes, that escapes each combining mark,
/// such as a vowel of Thai or Hindi.
fn unescaped(mut text: &str) -> Option<String> {
    let mut path = String::new();
    while let Some((plain, escape)) = text.split_once('\\') {
        let (character, rest) = match escape.split_at_checked(1)? {
            ("u", rest) => {
                let (digits, rest) = rest.strip_prefix('{')?.split_once('}')?;
                (char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, rest)
            }
            ("t", rest) => ('\t', rest),
            ("r", rest) => ('\r', rest),
            ("n", rest) => ('\n', rest),
            (itself @ ("\\" | "\"" | "'"), rest) => (itself.parse().ok()?, rest),
            _ => return None,
        };
        path.extend(plain.chars().chain([character]));
        text = rest;
    }
    Some(path + text)
}
