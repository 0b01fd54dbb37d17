//! Finds the files that decide what nvcc compiles, and that its list of headers leaves out.
//!
//! - A file that does not exist, in a folder that an `#include` searches before it finds its header. Once that file is
//!   created, the `#include` means another header.
//! - A file that `__has_include` asks about, whether it exists or not.
//! - A header that is included after `#pragma GCC system_header`, as in a vendored copy of CUB.
//!
//! Conditions and comments are not evaluated. That can only add a file, and so cost a run of nvcc.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Job, paths, tool};

/// The name in an `#include` or a `__has_include`.
struct Mention<'a> {
    name: &'a str,
    /// A name in quotes is first looked for beside the file that has it.
    is_quoted: bool,
    is_probe: bool,
}

/// The files that matter besides those that nvcc has `listed`, all as [`paths::from_root`] writes them.
pub(super) fn unlisted(job: &Job<'_>, listed: &[String], is_toolkit: impl Fn(&Path) -> bool) -> BTreeSet<String> {
    let (folders, mut unlisted, mut unread) = (search_folders(job), BTreeSet::new(), listed.to_vec());
    while let Some(file) = unread.pop() {
        // The caller reports a file that cannot be read, when it hashes it.
        let Ok(bytes) = launch_ptx::read(&job.root.join(&file)) else { continue };
        let text = String::from_utf8_lossy(&bytes[launch_ptx::text_start(&bytes)..]);
        let hides_headers = text.contains("system_header") || !listed.contains(&file);
        for Mention { name, is_quoted, is_probe } in text.lines().flat_map(mentions) {
            let beside = Path::new(&file).parent().filter(|_| is_quoted);
            for folder in beside.into_iter().chain(folders.iter().map(PathBuf::as_path)) {
                let path = paths::from_root(&job.root, &folder.join(name));
                if !job.root.join(&path).is_file() {
                    unlisted.insert(path);
                    continue;
                }
                let is_wanted = (hides_headers || is_probe) && !listed.contains(&path) && !is_toolkit(path.as_ref());
                if is_wanted && unlisted.insert(path.clone()) {
                    unread.push(path);
                }
                break;
            }
        }
    }
    unlisted
}

/// The folders of `-I` and then of `CPATH`, which are searched in this order before the system's.
fn search_folders(job: &Job<'_>) -> Vec<PathBuf> {
    let (before, after) = (tool::flags_in(tool::PREPEND_FLAGS), tool::flags_in(tool::APPEND_FLAGS));
    let mut flags = before.iter().chain(&job.options.flags).chain(&after);
    let mut folders = Vec::new();
    while let Some(flag) = flags.next() {
        let list = match flag.strip_prefix("-I").or_else(|| flag.strip_prefix("--include-path")) {
            Some("") => flags.next().map(String::as_str),
            list => list.map(|list| list.trim_start_matches([' ', '='])),
        };
        folders.extend(list.into_iter().flat_map(|list| list.split(',')).map(PathBuf::from));
    }
    folders.extend(std::env::var_os("CPATH").iter().flat_map(std::env::split_paths));
    folders
}

fn mentions(line: &str) -> impl Iterator<Item = Mention<'_>> {
    let directive = line.trim_start().strip_prefix('#').unwrap_or_default().trim_start();
    let include = directive.strip_prefix("include").and_then(|rest| Mention::parse(rest, false));
    let probes = directive.split("__has_include").skip(1);
    include.into_iter().chain(probes.filter_map(|rest| Mention::parse(rest.trim_start().strip_prefix('(')?, true)))
}

impl<'a> Mention<'a> {
    /// Reads the `"name"` or `<name>` at the start of `text`.
    fn parse(text: &'a str, is_probe: bool) -> Option<Self> {
        let text = text.trim_start();
        let is_quoted = text.starts_with('"');
        let (name, _) = text.strip_prefix(['"', '<'])?.split_once(if is_quoted { '"' } else { '>' })?;
        // A stored file ignores spaces at the end of a line.
        Some(Self { name: name.trim_end(), is_quoted, is_probe }).filter(|mention| !mention.name.is_empty())
    }
}
