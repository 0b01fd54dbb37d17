//! Reads the format of a `printf`, to tell how many bytes of arguments it takes.

/// The bytes of the argument block that `format` reads. `None` if it prints more than numbers and characters.
///
/// Each argument is aligned to its size. A `float` is passed as a `double`, and anything smaller than an `int` as one.
pub(super) fn argument_bytes(format: &[u8]) -> Option<u32> {
    let (mut rest, mut bytes) = (format.iter().copied().take_while(|&byte| byte != 0).peekable(), 0u32);
    while rest.any(|byte| byte == b'%') {
        if rest.next_if_eq(&b'%').is_some() {
            continue;
        }
        // The flags, the width and the precision. A `*` takes its value from an argument.
        while let Some(byte) = rest.next_if(|byte| b"#0123456789 +-.*".contains(byte)) {
            bytes = bytes.checked_add(if byte == b'*' { 4 } else { 0 })?;
        }
        let mut is_long = false;
        while let Some(length) = rest.next_if(|byte| b"hlzjt".contains(byte)) {
            is_long |= length != b'h';
        }
        let size = match rest.next()? {
            b'c' | b'd' | b'i' | b'o' | b'u' | b'x' | b'X' if !is_long => 4,
            b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'p' | b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => 8,
            _ => return None,
        };
        bytes = bytes.checked_next_multiple_of(size)?.checked_add(size)?;
    }
    Some(bytes)
}
