//! The labels that `deviceQuery` has used over the years, and their values.

use std::fmt;

use launch_core::Dim3;

use super::numbers;
use super::text::Text;
use crate::BadInput;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Field {
    Major,
    Minor,
    Sms,
    ThreadsPerBlock,
    ThreadsPerSm,
    RegistersPerBlock,
    SharedPerBlock,
    SharedPerSm,
    Block,
    Grid,
    Cooperative,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Value {
    Count(u32),
    Size(Dim3),
    Flag(bool),
}

/// One piece of information in a printout.
pub(super) enum Found {
    /// The line that starts a device, such as `Device 0: "GeForce GT 730"`.
    Heading {
        ordinal: u32,
        name: Option<String>,
    },
    Field(Field, Value),
}

/// The label of both parts of the capability, from CUDA 3.2 on.
const CAPABILITY: &str = "major/minor version number";

const LABELS: &[(&str, Field)] = &[
    (CAPABILITY, Field::Major),
    ("major revision number", Field::Major),
    ("minor revision number", Field::Minor),
    ("number of multiprocessors", Field::Sms),
    ("multiprocessors x cores/mp = cores", Field::Sms),
    ("number of threads per block", Field::ThreadsPerBlock),
    ("number of threads per multiprocessor", Field::ThreadsPerSm),
    ("registers available per block", Field::RegistersPerBlock),
    ("amount of shared memory per block", Field::SharedPerBlock),
    ("shared memory per multiprocessor", Field::SharedPerSm),
    ("each dimension of a block", Field::Block),
    ("dimension size of a thread block", Field::Block),
    ("each dimension of a grid", Field::Grid),
    ("dimension size of a grid size", Field::Grid),
    ("supports cooperative kernel launch", Field::Cooperative),
];

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Major | Self::Minor => "compute capability",
            Self::Sms => "number of multiprocessors",
            Self::ThreadsPerBlock => "threads per block",
            Self::ThreadsPerSm => "threads per multiprocessor",
            Self::RegistersPerBlock => "registers per block",
            Self::SharedPerBlock => "shared memory per block",
            Self::SharedPerSm => "shared memory per multiprocessor",
            Self::Block => "largest block",
            Self::Grid => "largest grid",
            Self::Cooperative => "support of cooperative launches",
        })
    }
}

/// Finds every heading and field in `text`, each with its byte offset, in the order of the text.
pub(super) fn find_all(text: &Text) -> Result<Vec<(usize, Found)>, BadInput> {
    let mut found: Vec<_> = headings(text).chain(multiprocessors(text)).collect();
    for &(label, field) in LABELS {
        for (offset, _) in text.flat.match_indices(label) {
            let Some(written) = value_after(text, offset + label.len()) else { continue };
            let values = read(label, field, written).ok_or_else(|| {
                format!("line {}: cannot read `{}` as the {field}", text.line(offset), written.escape_debug())
            })?;
            found.extend(values.into_iter().map(|value| (offset, value)));
        }
    }
    found.sort_by_key(|&(offset, _)| offset);
    Ok(found)
}

/// The text of the value after a label. Returns `None` if neither a colon nor a digit follows, since the label is then
/// part of a sentence around the printout.
fn value_after(text: &Text, end_of_label: usize) -> Option<&str> {
    let rest = text.flat[end_of_label..].trim_start();
    let rest = ["(x,y,z)", "(x, y, z)"].iter().find_map(|axes| rest.strip_prefix(axes)).unwrap_or(rest);
    let value = rest.trim_start_matches([' ', ':', '=', '*', '|']);
    let is_a_value = rest[..rest.len() - value.len()].contains(':') || value.starts_with(|c: char| c.is_ascii_digit());
    is_a_value.then(|| text.rest_of_line(text.flat.len() - value.len()))
}

fn read(label: &str, field: Field, written: &str) -> Option<Vec<Found>> {
    let value = match field {
        _ if label == CAPABILITY => {
            let [major, minor] = numbers::version(written)?.map(Value::Count);
            return Some(vec![Found::Field(Field::Major, major), Found::Field(Field::Minor, minor)]);
        }
        // Some Windows builds of `deviceQuery` do not understand `%zu`, and print `zu` in place of each size.
        Field::SharedPerBlock | Field::SharedPerSm if written.starts_with("zu") => return Some(Vec::new()),
        Field::Major | Field::Minor => Value::Count(numbers::leading(written)?.0),
        Field::Block | Field::Grid => Value::Size(numbers::size(written)?),
        Field::Cooperative => match &*written.split(|c: char| !c.is_alphabetic()).next()?.to_lowercase() {
            "yes" => Value::Flag(true),
            "no" => Value::Flag(false),
            _ => return None,
        },
        _ => Value::Count(numbers::count(written)?),
    };
    Some(vec![Found::Field(field, value)])
}

/// Finds the number of SMs in the form `( 2) Multiprocessors`, where the value comes before its label.
fn multiprocessors(text: &Text) -> impl Iterator<Item = (usize, Found)> {
    text.flat.match_indices("multiprocessors").filter_map(|(offset, _)| {
        let before = text.flat[..offset].trim_end().strip_suffix(')')?.trim_end();
        let opening = before.trim_end_matches(|c: char| c.is_ascii_digit());
        let sms = numbers::count(&before[opening.len()..]).filter(|_| opening.trim_end().ends_with('('))?;
        Some((offset, Found::Field(Field::Sms, Value::Count(sms))))
    })
}

fn headings(text: &Text) -> impl Iterator<Item = (usize, Found)> {
    const QUOTES: [char; 4] = ['"', '“', '”', '„'];
    text.flat.match_indices("device ").filter_map(|(offset, word)| {
        let (ordinal, rest) = numbers::leading(text.rest_of_line(offset + word.len()))?;
        let rest = rest.trim_start().strip_prefix(':')?.trim_start();
        let name = match rest.strip_prefix(QUOTES) {
            Some(quoted) => quoted.rsplit_once(QUOTES).map_or(quoted, |(name, _)| name),
            // If the name has no quotes, `Device 0:` counts as a heading only at the start of a line.
            None if offset == 0 || text.written[..offset].ends_with('\n') => rest,
            None => return None,
        };
        Some((offset, Found::Heading { ordinal, name: (!name.is_empty()).then(|| name.to_owned()) }))
    })
}
