//! The names by which people call kernels.

use std::collections::{HashMap, HashSet};
use std::fmt;

use cpp_demangle::{DemangleOptions, Symbol};

use crate::{Entry, Module};

/// Demangling can take time and memory exponential in a name's length. Past these limits a kernel
/// keeps its mangled name.
const MAX_MANGLED: usize = 4096;
const MAX_DEMANGLED: usize = 16384;

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        self.0.push_str(piece);
        if self.0.len() > MAX_DEMANGLED { Err(fmt::Error) } else { Ok(()) }
    }
}

impl Entry {
    fn demangle(&self, options: DemangleOptions) -> Option<String> {
        if !self.name.starts_with("_Z") || self.name.len() > MAX_MANGLED {
            return None;
        }
        let mut text = Bounded(String::new());
        Symbol::new(self.name.as_bytes()).ok()?.structured_demangle(&mut text, &options.no_return_type()).ok()?;
        Some(text.0)
    }

    /// `image::blur<3>(float*, int)`, for a C++ kernel.
    pub fn signature(&self) -> Option<String> {
        self.demangle(DemangleOptions::new())
    }

    /// `image::blur<3>`, for a C++ kernel.
    fn path(&self) -> Option<String> {
        self.demangle(DemangleOptions::new().no_params())
    }

    /// `image_blur`.
    fn short_name(&self) -> String {
        let Some(path) = self.path() else { return self.name.clone() };
        let mut depth = 0usize;
        let outside_templates = |&c: &char| {
            depth += usize::from(c == '<');
            let keep = depth == 0;
            depth = depth.saturating_sub(usize::from(c == '>'));
            keep
        };
        let path: String = path.chars().filter(outside_templates).collect();
        path.replace("(anonymous namespace)::", "").replace("::", "_")
    }
}

/// Its names, for a list to choose from.
impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.signature() {
            Some(signature) => write!(f, "{signature}, or {}", self.name),
            None => f.write_str(&self.name),
        }
    }
}

/// A distinct name for each kernel, made of ASCII letters, digits and `_`.
///
/// It is the kernel's demangled path, or its name in the PTX where paths would collide. A name that
/// had to change, for a `$` in it or because it is `reserved`, yields to one that did not.
pub fn field_names(entries: &[Entry], reserved: &[&str]) -> Vec<String> {
    let short: Vec<String> = entries.iter().map(Entry::short_name).collect();
    let mut uses = HashMap::<&str, usize>::new();
    for name in &short {
        *uses.entry(name).or_default() += 1;
    }
    let wanted = entries.iter().zip(&short).map(|(entry, short)| if uses[&**short] == 1 { short } else { &entry.name });
    let mut taken: HashSet<String> = wanted.clone().cloned().chain(reserved.iter().map(|&name| name.into())).collect();
    let mut attempts = HashMap::<String, usize>::new();
    let usable = |wanted: &String| {
        let mut plain = wanted.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        if !plain.starts_with(|c: char| c == '_' || c.is_ascii_alphabetic()) {
            plain.insert(0, '_');
        }
        if plain == *wanted && !reserved.contains(&&*plain) {
            return plain;
        }
        let attempt = attempts.entry(plain.clone()).or_default();
        loop {
            *attempt += 1;
            let name = match *attempt {
                1 => plain.clone(),
                2 => format!("{plain}_"),
                attempt => format!("{plain}_{}", attempt - 1),
            };
            if taken.insert(name.clone()) {
                return name;
            }
        }
    };
    wanted.map(usable).collect()
}

/// A name that picks no kernel, or several. The message lists those to choose from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NameError {
    name: String,
    is_ambiguous: bool,
    choices: Vec<String>,
}

impl fmt::Display for NameError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.is_ambiguous {
            true => write!(f, "`{}` names several kernels; pick one of:", self.name)?,
            false => write!(f, "the PTX has no kernel `{}`; it has:", self.name)?,
        }
        self.choices.iter().try_for_each(|choice| write!(f, "\n  {choice}"))
    }
}

impl std::error::Error for NameError {}

impl Module {
    /// The position of the kernel called `name`: in the PTX, in C++ with or without its template
    /// arguments and parameters, or as a field.
    pub fn find(&self, name: &str) -> Result<usize, NameError> {
        if let Some(exact) = self.entries.iter().position(|entry| entry.name == name) {
            return Ok(exact);
        }
        let plain = |text: &str| text.replace(char::is_whitespace, "").replace("::", "_");
        let is_called = |entry: &Entry| {
            let names = [entry.signature(), entry.path(), Some(entry.short_name())];
            names.iter().flatten().any(|known| plain(known) == plain(name))
        };
        let found: Vec<usize> = (0..self.entries.len()).filter(|&at| is_called(&self.entries[at])).collect();
        if let [only] = found[..] {
            return Ok(only);
        }
        let choices = match found.is_empty() {
            true => self.entries.iter().map(Entry::to_string).collect(),
            false => found.iter().map(|&at| self.entries[at].to_string()).collect(),
        };
        Err(NameError { name: name.into(), is_ambiguous: !found.is_empty(), choices })
    }
}
