//! Writes paths so that they mean the same on any machine, and after the crate has moved.

use std::hash::{BuildHasher, RandomState};
use std::path::{Component, Path, PathBuf};

/// `path` as it is reached from the crate's `root`, with `/` between its parts. An absolute path that leads outside the
/// crate stays absolute.
pub(super) fn from_root(root: &Path, path: &Path) -> String {
    // nvcc gives the root with its links resolved.
    let real_root = root.canonicalize().unwrap_or_else(|_| root.into());
    let path = path.strip_prefix(root).or_else(|_| path.strip_prefix(&real_root)).unwrap_or(path);
    let mut short = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            // `src/../include` is `include`, unless `src` is a link.
            Component::ParentDir if short.file_name().is_some() && !root.join(&short).is_symlink() => _ = short.pop(),
            part => short.push(part),
        }
    }
    short.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// `ptx` with no absolute path in its lines such as `.file 1 "/home/me/app/src/blas.cu"`.
pub(super) fn make_portable(ptx: &str, root: &Path) -> String {
    let rewrite = |line: &str| {
        let (start, rest) = line.split_once('"').filter(|(start, _)| start.trim_start().starts_with(".file"))?;
        let path = from_root(root, launch_ptx::file_name(rest.rsplit_once('"')?.0.as_bytes()).as_ref());
        let path = match path.rfind("/targets/") {
            _ if Path::new(&path).is_relative() => &path,
            // The dry run knows the toolkit's headers by this folder, and reports their caller's line.
            Some(at) => &format!("toolkit{}", &path[at..]),
            None => path.rsplit('/').next()?,
        };
        let escape = |byte: u8| match byte {
            b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).to_string(),
            _ => format!("\\{byte:03o}"),
        };
        Some(format!("{start}\"{}\"", String::from_iter(path.bytes().map(escape))))
    };
    ptx.lines().map(|line| rewrite(line).unwrap_or_else(|| line.into()) + "\n").collect()
}

/// A name for a temporary file or folder that no other build uses.
pub(super) fn unique_name() -> String {
    format!("launch-kernels-{:016x}", RandomState::new().hash_one(std::process::id()))
}
