//! The names that kernels have in C++ and in Rust.

use std::fmt::{self, Write};

use cpp_demangle::{DemangleOptions, Symbol};

/// Demangling can take time and memory exponential in a name's length. Past these limits a kernel
/// keeps its mangled name.
const MAX_MANGLED: usize = 4096;
const MAX_DEMANGLED: usize = 16384;

struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        self.0.push_str(piece);
        if self.0.len() > MAX_DEMANGLED { Err(fmt::Error) } else { Ok(()) }
    }
}

/// A kernel's name as an image has it, which is mangled unless the kernel is `extern "C"`.
#[derive(Clone, Copy)]
pub struct Name<'a>(pub &'a str);

impl Name<'_> {
    /// `image::blur<3>(float*, int)` for a C++ kernel, and `image::blur::<3>` for a Rust one.
    pub fn signature(&self) -> Option<String> {
        self.rust_path().or_else(|| self.cpp_signature())
    }

    /// The signature without its parameters.
    pub(crate) fn path(&self) -> Option<String> {
        self.rust_path().or_else(|| self.cpp_path())
    }

    pub(crate) fn cpp_signature(&self) -> Option<String> {
        self.as_cpp(DemangleOptions::new())
    }

    /// Rust's legacy mangling is valid C++ too, with the hash as the last part of the path.
    pub(crate) fn cpp_path(&self) -> Option<String> {
        self.as_cpp(DemangleOptions::new().no_params())
    }

    fn as_cpp(&self, options: DemangleOptions) -> Option<String> {
        if !self.0.starts_with("_Z") || self.0.len() > MAX_MANGLED {
            return None;
        }
        let mut text = Bounded(String::new());
        Symbol::new(self.0.as_bytes()).ok()?.structured_demangle(&mut text, &options.no_return_type()).ok()?;
        Some(text.0)
    }

    /// The path of a Rust kernel, without its hash.
    pub(crate) fn rust_path(&self) -> Option<String> {
        let has_hash = self.0.rsplit_once("17h").is_some_and(|(_, end)| end.len() == "0123456789abcdefE".len());
        let is_rust = self.0.starts_with("_R") || self.0.starts_with("_ZN") && has_hash;
        if !is_rust || self.0.len() > MAX_MANGLED {
            return None;
        }
        let mut text = Bounded(String::new());
        write!(text, "{:#}", rustc_demangle::try_demangle(self.0).ok()?).ok()?;
        Some(text.0)
    }
}

/// `image::blur` for `image::blur<3>` and for `image::blur::<3>`.
pub(crate) fn without_templates(path: &str) -> String {
    let mut depth = 0usize;
    let is_outside = |&c: &char| {
        depth += usize::from(c == '<');
        let keep = depth == 0;
        depth = depth.saturating_sub(usize::from(c == '>'));
        keep
    };
    path.replace("::<", "<").chars().filter(is_outside).collect()
}
