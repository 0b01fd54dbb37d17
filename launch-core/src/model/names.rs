//! Reads the names of targets.

use core::fmt;
use core::str::FromStr;

use super::targets::{Rows, TargetName, Targets};
use crate::gpu::capability::{Portability, PtxTarget};
use crate::gpu::target::Target;

/// Text that names no target. Its message gives the cause, and the nearest name if there is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ParseTargetError(Cause);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cause {
    Unknown { nearest: Option<Target> },
    NoSuchSuffix { target: Target, suffix: char, since: u32 },
    Backwards { first: Target, last: Target },
    OpenEnd { first: Target, last: Target },
    NoStart,
    Empty,
}

impl fmt::Display for ParseTargetError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Cause::Unknown { nearest: Some(target) } => write!(f, "no such target; did you mean `{target}`?"),
            Cause::Unknown { nearest: None } => {
                f.write_str("no such target; a target is named for its compute capability, as `sm_86` is for 8.6")
            }
            Cause::NoSuchSuffix { target, suffix, since } => {
                write!(f, "the suffix `{suffix}` exists from sm_{since} on; did you mean `{target}`?")
            }
            Cause::Backwards { first, last } => write!(f, "the range is empty; did you mean `{last}..={first}`?"),
            Cause::OpenEnd { first, last } => write!(f, "a range includes its end: write `{first}..={last}`"),
            Cause::NoStart => f.write_str("a range starts at a target, as in `sm_75..` or `sm_75..=sm_90`"),
            Cause::Empty => f.write_str("no target is named; name one, such as `sm_75`"),
        }
    }
}

impl core::error::Error for ParseTargetError {}

impl FromStr for TargetName {
    type Err = ParseTargetError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let unknown = || ParseTargetError(Cause::Unknown { nearest: nearest(name) });
        let PtxTarget { capability, portability } = PtxTarget::parse(name).ok_or_else(unknown)?;
        let target = Target::new(capability).ok_or_else(unknown)?;
        let (suffix, since) = match portability {
            Portability::Later => return Ok(Self { target, portability }),
            Portability::Exact => ('a', 90),
            Portability::Family => ('f', 100),
        };
        if capability.number() < since {
            return Err(ParseTargetError(Cause::NoSuchSuffix { target, suffix, since }));
        }
        Ok(Self { target, portability })
    }
}

/// The target whose number is closest to the digits of `name`. `sm_8` is read as 80, and `sm_866` as 86.
fn nearest(name: &str) -> Option<Target> {
    let digits = name.chars().filter_map(|c| c.to_digit(10)).take(3);
    let number = match digits.reduce(|number, digit| number * 10 + digit)? {
        major @ ..10 => major * 10,
        extra_digit @ 200.. => extra_digit / 10,
        number => number,
    };
    Target::all().min_by_key(|target| target.capability().number().abs_diff(number))
}

impl FromStr for Target {
    type Err = ParseTargetError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Ok(name.trim().parse::<TargetName>()?.target)
    }
}

/// Reads one name or one range.
impl FromStr for Rows {
    type Err = ParseTargetError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let Some((first, end)) = text.split_once("..") else {
            return Ok(text.trim().parse::<TargetName>()?.rows());
        };
        if first.trim().is_empty() {
            return Err(ParseTargetError(Cause::NoStart));
        }
        let first: Target = first.parse()?;
        if end.trim().is_empty() {
            return Ok(Self::range(first, None));
        }
        let last: Target = end.trim_start_matches('=').parse()?;
        if last.capability() < first.capability() {
            Err(ParseTargetError(Cause::Backwards { first, last }))
        } else if !end.starts_with('=') {
            Err(ParseTargetError(Cause::OpenEnd { first, last }))
        } else {
            Ok(Self::range(first, Some(last)))
        }
    }
}

impl FromStr for Targets {
    type Err = ParseTargetError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        let list = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
        let mut rows = Rows::default();
        for item in list.split_terminator(',') {
            rows = rows.union(item.parse()?);
        }
        rows.targets().ok_or(ParseTargetError(Cause::Empty))
    }
}
