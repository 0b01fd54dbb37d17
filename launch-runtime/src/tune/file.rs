//! The tuning file: its format, and how several processes write it without losing each other's results.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{error, fmt, iter};

use launch_core::Dim3;
use tinyjson::JsonValue as Value;

const FORMAT: &str = "launch-runtime tuning";
const VERSION: u32 = 1;
const MAX_BYTES: u64 = 64 << 20;
const MAX_DEPTH: usize = 32;
/// The wait for the lock ends once no process has written for this long, which means that the holder is stuck.
const STUCK_AFTER: Duration = Duration::from_secs(5);
/// More than any system follows in one path.
const MAX_LINKS: usize = 256;

/// What a tuned block is stored under. The fields are in the order that the file is sorted by.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ResultKey {
    pub(super) kernel: String,
    pub(super) gpu: String,
    pub(super) sizes: String,
    /// The hash of the image, in hexadecimal.
    pub(super) image: String,
}

pub(super) type Results = BTreeMap<ResultKey, Dim3>;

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
        // No lock file is put beside a file that is not a tuning file.
        load(path)?;
        // The last link of a chain may point to a file that does not exist yet, where `canonicalize` fails.
        let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
        let path = iter::successors(Some(path.into()), follow).take(MAX_LINKS).last().unwrap_or_default();
        path.parent().map_or(Ok(()), |folder| fs::create_dir_all(folder).map_err(cannot("create", folder)))?;
        let lock_path = path.with_added_extension("lock");
        let _lock = lock(&lock_path, &path).map_err(cannot("lock", &lock_path))?;
        let mut all = load(&path)?;
        all.extend(new.clone());
        replace(&path, &text(&all))
    };
    add().map_err(|cause| TuningError { path: path.into(), cause })
}

fn cannot(verb: &str, path: &Path) -> impl Fn(io::Error) -> String {
    move |error| format!("cannot {verb} `{}`: {error}", path.display())
}

/// Waits for the lock at `path` for as long as other processes keep writing the `guarded` file.
fn lock(path: &Path, guarded: &Path) -> io::Result<File> {
    // Another user's lock file may not be writable, and a file that is open for reading can be locked too.
    let file = File::options().create(true).append(true).open(path).or_else(|error| File::open(path).or(Err(error)))?;
    let modified = || fs::metadata(guarded).and_then(|metadata| metadata.modified()).ok();
    let (mut last_write, mut since) = (modified(), Instant::now());
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(_) if modified() != last_write => (last_write, since) = (modified(), Instant::now()),
            Err(_) if since.elapsed() < STUCK_AFTER => std::thread::sleep(Duration::from_millis(2)),
            Err(_) => return Err(io::Error::other("another process holds the lock, and has stopped writing")),
        }
    }
}

/// Replaces the file atomically, so that a reader sees the old text or the new.
fn replace(path: &Path, text: &str) -> Result<(), String> {
    let permissions = fs::metadata(path).ok().map(|metadata| metadata.permissions());
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err("it is read-only".into());
    }
    let unfinished = path.with_added_extension("unfinished");
    // One that a killed process left behind may be another user's, and so not writable.
    _ = fs::remove_file(&unfinished);
    let write = |mut file: File| {
        permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
        file.write_all(text.as_bytes())?;
        file.sync_all()
    };
    File::create(&unfinished).and_then(write).map_err(cannot("write", &unfinished))?;
    fs::rename(unfinished, path).map_err(cannot("replace", path))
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
        _ => parse(text.trim_start_matches('\u{feff}').trim_end()),
    }
}

fn parse(text: &str) -> Result<Results, String> {
    if text.is_empty() {
        return Ok(Results::new());
    }
    let torn = |error: tinyjson::JsonParseError| {
        format!("it is torn, or no JSON, at line {}; mend or delete it", error.line())
    };
    let file: Value = prepare(text)?.parse().map_err(torn)?;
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
        _ => Err(format!(
            r#"it is no file of tuning results, which has only "format": "{FORMAT}", "version": 1 and "results""#
        )),
    }
}

/// Makes `text` fit for the JSON parser. People delete and move whole lines, so a comma may be missing between two
/// results or left after the last. Deep nesting is refused here, because the parser recurses without a limit.
fn prepare(text: &str) -> Result<String, String> {
    let (mut json, mut depth, mut is_in_string, mut is_escaped) = (String::new(), 0usize, false, false);
    for next in text.chars() {
        match next {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = true,
            '"' => is_in_string = !is_in_string,
            _ if is_in_string => {}
            '[' | '{' if depth == MAX_DEPTH => return Err(format!("it nests deeper than the limit of {MAX_DEPTH}")),
            '[' | '{' => {
                depth += 1;
                json.extend(json.trim_end().ends_with('}').then_some(','));
            }
            ']' | '}' => {
                depth = depth.saturating_sub(1);
                if let Some(before_comma) = json.trim_end().strip_suffix(',') {
                    json.remove(before_comma.len());
                }
            }
            _ => {}
        }
        json.push(next);
    }
    Ok(json)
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

fn result(item: &Value) -> Option<(ResultKey, Dim3)> {
    let text = |key| field(item, key).and_then(string).map(String::from);
    let result_key =
        ResultKey { kernel: text("kernel")?, gpu: text("gpu")?, sizes: text("sizes")?, image: text("image")? };
    let Value::Array(block) = field(item, "block")? else { return None };
    let [x, y, z] = &block[..] else { return None };
    has_keys(item, 5).then_some((result_key, Dim3::new(number(x)?, number(y)?, number(z)?)))
}

/// A line for each result, so that changes are easy to review and to merge.
fn text(results: &Results) -> String {
    let line = |(ResultKey { kernel, gpu, sizes, image }, Dim3 { x, y, z }): (&ResultKey, &Dim3)| {
        let [kernel, gpu, sizes, image] =
            [kernel, gpu, sizes, image].map(|text| Value::String(text.clone()).stringify().unwrap_or_default());
        format!(
            r#"    {{"kernel": {kernel}, "gpu": {gpu}, "sizes": {sizes}, "image": {image}, "block": [{x}, {y}, {z}]}}"#
        )
    };
    let lines = Vec::from_iter(results.iter().map(line)).join(",\n");
    format!("{{\n  \"format\": \"{FORMAT}\",\n  \"version\": {VERSION},\n  \"results\": [\n{lines}\n  ]\n}}\n")
}
