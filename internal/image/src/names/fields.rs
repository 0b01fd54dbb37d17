//! The names of the fields that stand for kernels.

use std::collections::{HashMap, HashSet};

use launch_ptx::Entry;

use super::demangle::{Name, without_templates};

impl Name<'_> {
    /// The name as one word, such as `image_blur`. A Rust kernel has its hash in it.
    pub(crate) fn short_name(&self) -> String {
        let Some(path) = self.cpp_path() else { return self.0.to_owned() };
        without_templates(&path).replace("(anonymous namespace)::", "").replace("::", "_")
    }

    /// The same word without the hash, if this is a Rust kernel.
    pub(crate) fn rust_name(&self) -> Option<String> {
        Some(identifier(&without_templates(&self.rust_path()?).trim_start_matches("::").replace("::", "_")))
    }
}

fn identifier(name: &str) -> String {
    let mut plain = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if !plain.starts_with(|c: char| c == '_' || c.is_ascii_alphabetic()) {
        plain.insert(0, '_');
    }
    plain
}

/// The [`full_field_names`], but a Rust kernel goes without its hash where no other name is the same.
pub fn field_names(entries: &[Entry], reserved: &[&str]) -> Vec<String> {
    let full = full_field_names(entries, reserved);
    let rust: Vec<Option<String>> = entries.iter().map(|entry| Name(&entry.name).rust_name()).collect();
    let mut uses = HashMap::<&str, usize>::new();
    for name in full.iter().chain(rust.iter().flatten()).map(String::as_str).chain(reserved.iter().copied()) {
        *uses.entry(name).or_default() += 1;
    }
    let pick = |(full, rust): (&String, &Option<String>)| {
        rust.as_ref().filter(|rust| uses[rust.as_str()] == 1).unwrap_or(full).clone()
    };
    full.iter().zip(&rust).map(pick).collect()
}

/// A distinct name for each kernel, made of ASCII letters, digits and `_`.
///
/// It is the kernel's path in C++, or its name in the PTX where paths would collide. A name that
/// had to change, for a `$` in it or because it is `reserved`, yields to one that did not.
pub fn full_field_names(entries: &[Entry], reserved: &[&str]) -> Vec<String> {
    let short: Vec<String> = entries.iter().map(|entry| Name(&entry.name).short_name()).collect();
    let mut uses = HashMap::<&str, usize>::new();
    for name in &short {
        *uses.entry(name).or_default() += 1;
    }
    let wanted = entries.iter().zip(&short).map(|(entry, short)| if uses[&**short] == 1 { short } else { &entry.name });
    let mut taken: HashSet<String> = wanted.clone().cloned().chain(reserved.iter().map(|&name| name.into())).collect();
    let mut attempts = HashMap::<String, usize>::new();
    let usable = |wanted: &String| {
        let plain = identifier(wanted);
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
