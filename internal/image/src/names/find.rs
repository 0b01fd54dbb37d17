//! Picks a kernel by a name that a person gave.

use std::fmt;

use launch_ptx::{Entry, Shortened};

use super::choices::Choices;
use super::demangle::{Name, without_templates};
use super::spelling::Spelling;

/// A name that picks no kernel, or several. The message lists a few to choose from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NameError {
    name: String,
    is_ambiguous: bool,
    choices: Choices,
}

impl fmt::Display for NameError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, choices) = (Shortened(&self.name), &self.choices);
        match self.is_ambiguous {
            true => write!(f, "`{name}` names several kernels; pick one of:{choices}"),
            false => write!(f, "the file has no kernel `{name}`; it has:{choices}"),
        }
    }
}

impl std::error::Error for NameError {}

/// The position among `entries` of the kernel called `name`: in the PTX, in C++ or Rust with or without its template
/// arguments and parameters, or as a field. A closer match wins over a looser one.
pub fn find_kernel(entries: &[Entry], name: &str) -> Result<usize, NameError> {
    let plain = |text: &str| text.replace(char::is_whitespace, "").replace("::", "_");
    let (plain_name, spelling) = (plain(name), Spelling::of(name));
    let is_among = |known: &[Option<String>]| known.iter().flatten().any(|known| plain(known) == plain_name);
    let closest_first: [&dyn Fn(Name<'_>) -> bool; 4] = [
        &|own| own.0 == name,
        &|own| is_among(&[own.cpp_signature(), own.cpp_path(), Some(own.short_name())]),
        &|own| is_among(&[own.rust_path(), own.rust_name()]),
        &|own| {
            let path = own.path();
            let known = [own.signature(), path.as_deref().map(without_templates), path];
            known.iter().flatten().any(|known| spelling.abbreviates(&Spelling::of(known)))
        },
    ];
    for is_called in closest_first {
        let found: Vec<usize> = (0..entries.len()).filter(|&at| is_called(Name(&entries[at].name))).collect();
        match found[..] {
            [] => {}
            [only] => return Ok(only),
            _ => {
                let choices = Choices::first_of(found.iter().map(|&at| &entries[at]));
                return Err(NameError { name: name.into(), is_ambiguous: true, choices });
            }
        }
    }
    Err(NameError { name: name.into(), is_ambiguous: false, choices: Choices::nearest(entries, name) })
}
