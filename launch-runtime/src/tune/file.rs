//! The file of results: its format, and writes that lose nothing.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{error, fmt};

use launch_core::Dim3;
use tinyjson::JsonValue as Value;

const FORMAT: &str = "launch-runtime tuning";
const VERSION: u32 = 1;
const MAX_BYTES: u64 = 64 << 20;
const MAX_DEPTH: usize = 32;
/// How long a launch waits for another process to write. What is not written then goes with the next result.
const PATIENCE: Duration = Duration::from_secs(1);

/// What a result is of. The fields are in the order that the file is sorted by.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Subject {
    pub(super) kernel: String,
    pub(super) gpu: String,
    pub(super) sizes: String,
    /// The hash of the image, in hexadecimal.
    pub(super) image: String,
}

pub(super) type Results = BTreeMap<Subject, Dim3>;

/// Why the file of tuning results could not be read or written. See [`tuning_error`](crate::tuning_error).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TuningError {
    path: PathBuf,
    cause: String,
}

impl TuningError {
    /// The file.
    #[must_use]
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl fmt::Display for TuningError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "tuning results are not kept in `{}`: {}", self.path.display(), self.cause)
    }
}

impl error::Error for TuningError {}

/// The results in the file at `path`. One that is absent or blank has none.
pub(super) fn read(path: &Path) -> Result<Results, TuningError> {
    load(path).map_err(|cause| TuningError { path: path.into(), cause })
}

/// Adds `new` to what the file has now, unless that cannot be read.
pub(super) fn add(path: &Path, new: &Results) -> Result<(), TuningError> {
    let add = || {
        let failed = |error: io::Error| format!("cannot write it: {error}");
        // A link stays one, even to a file that is not there yet.
        let linked = |_| Ok::<_, io::Error>(path.with_file_name("").join(fs::read_link(path)?));
        let path = fs::canonicalize(path).or_else(linked).unwrap_or_else(|_| path.into());
        // Nothing is put beside a file that is not ours.
        load(&path)?;
        path.parent().map_or(Ok(()), fs::create_dir_all).map_err(failed)?;
        let _lock = lock(&path.with_added_extension("lock")).map_err(failed)?;
        let mut all = load(&path)?;
        all.extend(new.clone());
        replace(&path, &text(&all)).map_err(failed)
    };
    add().map_err(|cause| TuningError { path: path.into(), cause })
}

fn lock(path: &Path) -> io::Result<File> {
    let (file, start) = (File::options().create(true).append(true).open(path)?, Instant::now());
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) if start.elapsed() < PATIENCE => std::thread::sleep(Duration::from_millis(1)),
            Err(TryLockError::WouldBlock) => return Err(io::Error::other("another process holds its lock")),
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
}

/// A reader sees the old text or the new.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let permissions = fs::metadata(path).ok().map(|metadata| metadata.permissions());
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io::Error::other("it is read-only"));
    }
    let unfinished = path.with_added_extension("unfinished");
    let mut file = File::create(&unfinished)?;
    permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
    file.write_all(text.as_bytes())?;
    file.sync_all()?;
    fs::rename(unfinished, path)
}

fn load(path: &Path) -> Result<Results, String> {
    let mut text = String::new();
    let read = |metadata: fs::Metadata| match metadata.is_file() {
        true => File::open(path)?.take(MAX_BYTES + 1).read_to_string(&mut text),
        false => Err(io::Error::other("it is no regular file")),
    };
    match fs::metadata(path).and_then(read) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(format!("cannot read it: {error}")),
        Ok(length) if length as u64 > MAX_BYTES => {
            Err(format!("it is larger than the limit of {} MiB", MAX_BYTES >> 20))
        }
        _ => parse(text.trim_start_matches('\u{feff}').trim()),
    }
}

fn parse(text: &str) -> Result<Results, String> {
    if text.is_empty() {
        return Ok(Results::new());
    }
    if depth(text) > MAX_DEPTH {
        return Err(format!("its brackets nest deeper than the limit of {MAX_DEPTH}"));
    }
    let torn = |error: tinyjson::JsonParseError| {
        format!("it is torn, or no JSON, at line {}; mend or delete it", error.line())
    };
    let file: Value = text.parse().map_err(torn)?;
    match (field(&file, "format").and_then(string), field(&file, "version").and_then(number), field(&file, "results")) {
        (Some(FORMAT), Some(VERSION), Some(Value::Array(all))) if has_keys(&file, 3) => {
            let each = |(number, item)| {
                result(item).ok_or_else(|| format!("its result {number} is malformed; mend or delete that"))
            };
            (1..).zip(all).map(each).collect()
        }
        (Some(FORMAT), Some(newer), _) if newer > VERSION => {
            Err(format!("it has version {newer}, and this release of launch-runtime reads {VERSION}"))
        }
        _ => Err("it is no file of tuning results, which has `format`, `version` and `results` alone".into()),
    }
}

/// The parser recurses, and has no limit of its own.
fn depth(text: &str) -> usize {
    let unescaped = text.replace("\\\\", "").replace("\\\"", "");
    let step = |depth: &mut usize, byte| {
        *depth = (*depth + usize::from(b"[{".contains(&byte))).saturating_sub(b"]}".contains(&byte).into());
        Some(*depth)
    };
    unescaped.split('"').step_by(2).flat_map(str::bytes).scan(0, step).max().unwrap_or(0)
}

fn field<'v>(object: &'v Value, key: &str) -> Option<&'v Value> {
    if let Value::Object(object) = object { object.get(key) } else { None }
}

/// A key that is not ours would be lost when the file is next written, so it is an error.
fn has_keys(object: &Value, count: usize) -> bool {
    matches!(object, Value::Object(object) if object.len() == count)
}

fn string(value: &Value) -> Option<&str> {
    if let Value::String(text) = value { Some(text) } else { None }
}

fn number(value: &Value) -> Option<u32> {
    value
        .get::<f64>()
        .filter(|&&number| number >= 1.0 && f64::from(number as u32) == number)
        .map(|&number| number as u32)
}

fn result(item: &Value) -> Option<(Subject, Dim3)> {
    let text = |key| field(item, key).and_then(string).map(String::from);
    let subject = Subject { kernel: text("kernel")?, gpu: text("gpu")?, sizes: text("sizes")?, image: text("image")? };
    let Value::Array(block) = field(item, "block")? else { return None };
    let [x, y, z] = &block[..] else { return None };
    has_keys(item, 5).then_some((subject, Dim3::new(number(x)?, number(y)?, number(z)?)))
}

/// A line for each result, so that changes are easy to review and to merge.
fn text(results: &Results) -> String {
    let line = |(Subject { kernel, gpu, sizes, image }, Dim3 { x, y, z }): (&Subject, &Dim3)| {
        let [kernel, gpu, sizes, image] =
            [kernel, gpu, sizes, image].map(|text| Value::String(text.clone()).stringify().unwrap_or_default());
        format!(
            r#"    {{"kernel": {kernel}, "gpu": {gpu}, "sizes": {sizes}, "image": {image}, "block": [{x}, {y}, {z}]}}"#
        )
    };
    let lines = Vec::from_iter(results.iter().map(line)).join(",\n");
    format!("{{\n  \"format\": \"{FORMAT}\",\n  \"version\": {VERSION},\n  \"results\": [\n{lines}\n  ]\n}}\n")
}
