//! Why a file gave no kernels.

use std::{fmt, io};

/// The largest PTX that is read.
pub const MAX_BYTES: u64 = 256 << 20;

/// Input that is no PTX with kernels in it. The message gives the cause, and the line if it has one.
#[derive(Debug)]
pub struct ScanError {
    pub(crate) cause: Cause,
    pub(crate) line: Option<usize>,
}

#[derive(Debug)]
pub(crate) enum Cause {
    Io(io::Error),
    TooLarge,
    Empty,
    Binary(&'static str),
    Utf16,
    CudaSource,
    Nul,
    NoVersion,
    /// The text ends inside this.
    Truncated(&'static str),
    /// This should stand at the line.
    Expected(&'static str),
    Duplicate(String),
    NoKernels,
}

/// A cause and its byte offset. Lines are counted only once there is an error.
#[derive(Debug)]
pub(crate) struct Fault {
    pub(crate) cause: Cause,
    pub(crate) offset: usize,
}

impl Fault {
    pub(crate) fn locate(self, text: &[u8]) -> ScanError {
        let line = 1 + text.iter().take(self.offset).filter(|&&byte| byte == b'\n').count();
        ScanError { cause: self.cause, line: Some(line) }
    }
}

impl From<Cause> for ScanError {
    fn from(cause: Cause) -> Self {
        Self { cause, line: None }
    }
}

impl fmt::Display for ScanError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(f, "line {line}: ")?;
        }
        match &self.cause {
            Cause::Io(error) => write!(f, "cannot read it: {error}"),
            Cause::TooLarge => write!(f, "it is larger than the limit of {} MiB", MAX_BYTES >> 20),
            Cause::Empty => f.write_str("it is empty; build PTX with `nvcc -ptx`"),
            Cause::Binary(what) => write!(f, "it is {what}, not PTX text; build it with `nvcc -ptx`"),
            Cause::Utf16 => f.write_str("it is UTF-16, which the driver cannot load; save it as UTF-8"),
            Cause::CudaSource => f.write_str("this is CUDA C++, not PTX; compile it with `nvcc -ptx` first"),
            Cause::Nul => f.write_str("a NUL byte stands inside the text, and the driver would stop reading there"),
            Cause::NoVersion => f.write_str("PTX starts with `.version`, and only comments may stand before it"),
            Cause::Truncated(what) => write!(f, "the text ends inside {what} that starts here; is the file truncated?"),
            Cause::Expected(what) => write!(f, "expected {what}"),
            Cause::Duplicate(name) => write!(f, "the kernel `{}` is defined twice", Shortened(name)),
            Cause::NoKernels => f.write_str(
                "the PTX ends with no kernel (`.entry`); is it `__global__`, and instantiated if a template?",
            ),
        }
    }
}

impl std::error::Error for ScanError {}

/// The bytes kept at each end of a long name. Instances of a template often differ only at the end.
const KEPT: usize = 80;

/// A name, without its middle if it is long.
pub struct Shortened<'a>(pub &'a str);

impl fmt::Display for Shortened<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.0;
        if name.len() <= 2 * KEPT {
            return f.write_str(name);
        }
        let (head, tail) = (name.floor_char_boundary(KEPT), name.ceil_char_boundary(name.len() - KEPT));
        write!(f, "{}…{}", &name[..head], &name[tail..])
    }
}
