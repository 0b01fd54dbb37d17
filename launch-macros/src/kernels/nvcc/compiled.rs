//! What nvcc made of some sources, and the text in which the saved copy and the cache store it.
//!
//! ```text
//! launch-runtime kernels, version 1
//! # A comment.
//! source 5f1c0e9a7b3d2c48 src/blas.cu
//! source 0be4a1d96c27f350 src/tile.cuh
//! absent src/config.cuh
//! ptx 93d07c5be1a8f624
//! .version 8.0
//! ...
//! ```
//!
//! `absent` names a file that an `#include` looked for and did not find, so the image is stale once it exists.
//!
//! A fatbin has `fatbin` in place of `ptx`, and is written in base64. The number there is a checksum of the sources'
//! lines and of all that follows. Blank lines, spaces at the end of a line and the kind of line ending do not count,
//! since git and editors change them. `tests/saved-kernels` has files of version 1, which every later release
//! must read.

use std::fmt::{self, Display};
use std::hash::Hasher;
use std::path::Path;
use std::{fs, io};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use launch_image::Format;
use launch_ptx::ScanError;
use twox_hash::XxHash64;

use super::paths;

const TITLE: &str = "launch-runtime kernels, version ";
const VERSION: u32 = 1;
const COMMENT: &str = "# `kernels!` wrote this file. To update it, run `LAUNCH_KERNELS=save cargo check`.";
/// 57 bytes are 76 characters of base64.
const BYTES_PER_LINE: usize = 57;

pub(super) struct Compiled {
    /// The `.cu` file, each header of the user's that it includes, and the files that must stay absent.
    pub(super) sources: Vec<SourceFile>,
    /// A fatbin, or PTX that has been through [`tidy`].
    pub(super) image: Vec<u8>,
}

pub(super) struct SourceFile {
    /// As [`paths::from_root`] writes it.
    pub(super) path: String,
    /// `None` if there was no such file.
    hash: Option<u64>,
}

/// Why a stored file gave no [`Compiled`].
pub(super) enum Unreadable {
    File(ScanError),
    Damaged(&'static str),
    Version(String),
}

impl SourceFile {
    /// Hashes the file as it is now, whatever its line endings, and without a byte order mark or blank space at its end.
    /// Other spaces count, since they may be inside a string.
    pub(super) fn read(root: &Path, path: &str) -> Result<Self, ScanError> {
        let bytes = launch_ptx::read(&root.join(path))?;
        let lines = bytes[launch_ptx::text_start(&bytes)..].trim_ascii_end().split(|&byte| byte == b'\n');
        Ok(Self { path: path.into(), hash: Some(hash(lines.map(|line| line.strip_suffix(b"\r").unwrap_or(line)))) })
    }

    pub(super) fn absent(path: &str) -> Self {
        Self { path: path.into(), hash: None }
    }

    pub(super) fn was_absent(&self) -> bool {
        self.hash.is_none()
    }

    pub(super) fn is_unchanged(&self, root: &Path) -> bool {
        match self.hash {
            Some(_) => Self::read(root, &self.path).is_ok_and(|now| now.hash == self.hash),
            None => !root.join(&self.path).is_file(),
        }
    }

    fn parse(line: &str) -> Option<Self> {
        if let Some(path) = line.strip_prefix("absent ") {
            return Some(Self::absent(path));
        }
        let (hash, path) = line.strip_prefix("source ")?.split_once(' ')?;
        Some(Self { path: path.into(), hash: Some(u64::from_str_radix(hash, 16).ok()?) })
    }

    fn line(&self) -> String {
        match self.hash {
            Some(hash) => format!("source {hash:016x} {}", self.path),
            None => format!("absent {}", self.path),
        }
    }
}

impl Compiled {
    pub(super) fn read(path: &Path) -> Result<Self, Unreadable> {
        let bytes = launch_ptx::read(path).map_err(Unreadable::File)?;
        let text = String::from_utf8_lossy(&bytes[launch_ptx::text_start(&bytes)..]);
        // People put a licence above every file of a project.
        let mut lines = lines(&text).skip_while(|line| !line.starts_with(TITLE));
        let title = lines.next().ok_or(Unreadable::Damaged("it lacks the line that gives its version"))?;
        let version = &title[TITLE.len()..];
        if version.parse() != Ok(VERSION) {
            return Err(Unreadable::Version(version.into()));
        }
        let mut lines = lines.skip_while(|line| line.starts_with('#')).peekable();
        let sources =
            Vec::from_iter(std::iter::from_fn(|| lines.next_if_map(|line| SourceFile::parse(line).ok_or(line))));
        let (kind, sum) = lines.next().and_then(|line| line.split_once(' ')).unwrap_or_default();
        let body = Vec::from_iter(lines);
        if u64::from_str_radix(sum, 16) != Ok(checksum(&sources, &body)) {
            return Err(Unreadable::Damaged("it has been edited, merged or cut off"));
        }
        let image = match kind {
            "ptx" => Some((body.join("\n") + "\n").into_bytes()),
            "fatbin" => BASE64.decode(body.concat()).ok(),
            _ => None,
        };
        Ok(Self { sources, image: image.ok_or(Unreadable::Damaged("it holds neither PTX nor a fatbin"))? })
    }

    /// Replaces the file atomically, so that another build reads the old text or the new.
    pub(super) fn write(&self, path: &Path) -> io::Result<()> {
        let (kind, body) = match Format::of(&self.image) {
            Format::Text => ("ptx", String::from_utf8_lossy(&self.image).into_owned()),
            _ => ("fatbin", self.image.chunks(BYTES_PER_LINE).map(|bytes| BASE64.encode(bytes) + "\n").collect()),
        };
        let sources: String = self.sources.iter().map(|source| source.line() + "\n").collect();
        let sum = checksum(&self.sources, &Vec::from_iter(lines(&body)));
        let unfinished = path.with_extension(paths::unique_name());
        fs::write(&unfinished, format!("{TITLE}{VERSION}\n{COMMENT}\n{sources}{kind} {sum:016x}\n{body}"))
            .and_then(|()| fs::rename(&unfinished, path))
            .inspect_err(|_| _ = fs::remove_file(&unfinished))
    }
}

impl Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(error) => error.fmt(f),
            Self::Damaged(how) => f.write_str(how),
            Self::Version(version) => {
                write!(f, "it has version {version}, and this release of launch-runtime reads version {VERSION}")
            }
        }
    }
}

/// `ptx` as it will be read back from a stored file.
pub(super) fn tidy(ptx: &str) -> String {
    lines(ptx).flat_map(|line| [line, "\n"]).collect()
}

/// The lines that count.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim_ascii_end).filter(|line| !line.is_empty())
}

fn checksum(sources: &[SourceFile], body: &[&str]) -> u64 {
    let sources = Vec::from_iter(sources.iter().map(SourceFile::line));
    hash(sources.iter().map(String::as_str).chain(body.iter().copied()))
}

/// XXH64, with seed 0, of the lines with a line feed after each.
pub(super) fn hash(lines: impl IntoIterator<Item = impl AsRef<[u8]>>) -> u64 {
    let mut hasher = XxHash64::with_seed(0);
    for line in lines {
        hasher.write(line.as_ref());
        hasher.write(b"\n");
    }
    hasher.finish()
}
