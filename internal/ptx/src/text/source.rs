//! Gets the bytes of a PTX file, and tells PTX from what people pass in its place.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::ScanError;
use crate::error::{Cause, Fault, MAX_BYTES};

/// The bytes of the file at `path`.
pub fn read(path: &Path) -> Result<Vec<u8>, ScanError> {
    let file = File::open(path).map_err(Cause::Io)?;
    if file.metadata().map_err(Cause::Io)?.len() > MAX_BYTES {
        return Err(Cause::TooLarge.into());
    }
    // A pipe has no length, so the read is bounded too; `scan` refuses the extra byte.
    let mut bytes = Vec::new();
    file.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(Cause::Io)?;
    Ok(bytes)
}

/// Where the text starts: after a byte order mark, which the driver does not accept.
pub fn text_start(bytes: &[u8]) -> usize {
    bytes.len() - bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).len()
}

/// The text within `bytes`, without the NUL that NVRTC ends it with.
pub(crate) fn text(bytes: &[u8]) -> Result<&[u8], ScanError> {
    let cause = match bytes {
        _ if bytes.len() as u64 > MAX_BYTES => Cause::TooLarge,
        [0x7f, b'E', b'L', b'F', ..] => Cause::Binary("a cubin or an object file"),
        [0x50, 0xed, 0x55, 0xba, ..] => Cause::Binary("a fatbin"),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Cause::Utf16,
        _ => {
            let text = &bytes[text_start(bytes)..];
            let Some(last) = text.iter().rposition(|&byte| byte != 0 && !byte.is_ascii_whitespace()) else {
                return Err(Cause::Empty.into());
            };
            let text = &text[..=last];
            if !text.contains(&0) {
                return Ok(text);
            }
            let offset = text.iter().take_while(|&&byte| byte != 0).count();
            return Err(Fault { cause: Cause::Nul, offset }.locate(text));
        }
    };
    Err(cause.into())
}

/// Why `text` does not start with `.version`.
pub(crate) fn not_ptx(text: &[u8]) -> Cause {
    let has = |word: &[u8]| text.windows(word.len()).any(|window| window == word);
    if has(b"__global__") || has(b"#include") { Cause::CudaSource } else { Cause::NoVersion }
}

/// The name in a `.file`. nvcc doubles each backslash, and writes other bytes than ASCII in octal.
pub fn file_name(mut quoted: &[u8]) -> String {
    let mut name = Vec::new();
    loop {
        let (byte, rest) = match quoted {
            [b'\\', high @ b'2'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', rest @ ..] => {
                ((high - b'0') << 6 | (middle - b'0') << 3 | (low - b'0'), rest)
            }
            [b'\\', byte @ b'\\', rest @ ..] | [byte, rest @ ..] => (*byte, rest),
            [] => return String::from_utf8_lossy(&name).trim_matches('"').to_owned(),
        };
        name.push(byte);
        quoted = rest;
    }
}
