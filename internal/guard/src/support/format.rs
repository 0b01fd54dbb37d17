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
        // The driver hands each conversion to the host's `printf`, for which a malformed one is undefined behaviour.
        while rest.next_if(|byte| b"#0 +-".contains(byte)).is_some() {}
        for is_precision in [false, true] {
            if is_precision && rest.next_if_eq(&b'.').is_none() {
                break;
            }
            // A `*` takes the width or the precision from an argument.
            match rest.next_if_eq(&b'*') {
                Some(_) => bytes = bytes.checked_add(4)?,
                None => while rest.next_if(u8::is_ascii_digit).is_some() {},
            }
        }
        let length = rest.next_if(|byte| b"hlzjt".contains(byte));
        rest.next_if(|&byte| b"hl".contains(&byte) && Some(byte) == length);
        let is_long = length.is_some_and(|length| length != b'h');
        // CUDA has no `%F`, and might go on to a later `s`.
        let size = match rest.next()? {
            b'c' | b'd' | b'i' | b'o' | b'u' | b'x' | b'X' if !is_long => 4,
            b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'p' | b'a' | b'A' | b'e' | b'E' | b'f' | b'g' | b'G' => 8,
            _ => return None,
        };
        bytes = bytes.checked_next_multiple_of(size)?.checked_add(size)?;
    }
    Some(bytes)
}
