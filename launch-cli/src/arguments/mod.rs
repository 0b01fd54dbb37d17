//! Reads `--args`: a kernel's arguments, as Rust would write them.

mod scalar;
mod syntax;

use std::fs::File;
use std::io::Read;

use launch_core::__private::{Argument, ArgumentIndex, Passing, Primitive, TupleLayout, Type};
use launch_dry_run::Passed;

use self::scalar::{count, named, suffix_in};
use self::syntax::{bracketed, inside, split};
use crate::BadInput;

/// The largest argument that is read. It is far more than any kernel takes, so that a value which is merely too large
/// for the GPU gets the violation `argument_bytes`.
const MAX_VALUE_BYTES: usize = 1 << 20;
/// The largest file of arguments that is read.
const MAX_FILE_BYTES: usize = 16 << 20;
/// How deep arrays may nest.
const MAX_DEPTH: usize = 16;
/// The alignment of every CUDA allocation.
const BASE_ALIGNMENT: u64 = 256;

const BUFFER_FORM: &str = "a buffer is written `&[f32; 1000]` or `&mut [f32; 1000]`, and a view `&[f32; 1000][1..]`";
const LINE_BREAK: &str = "it has several lines; put a comma after each argument, and `//` before a comment";

/// The value of `--args`.
#[derive(Clone)]
pub(crate) struct Arguments(pub(crate) Vec<ParsedArgument>);

/// One argument.
#[derive(Clone)]
pub(crate) enum ParsedArgument {
    Value(Value),
    /// A buffer or a view: `bytes` bytes, starting `offset` bytes into an allocation.
    Buffer {
        offset: u64,
        bytes: u64,
        element_size: u32,
        passing: Passing,
    },
    Null,
    /// A tuple, as its struct.
    Struct {
        whole: Argument,
        /// It has zeros for each buffer.
        bytes: Vec<u8>,
        /// The items of a nested tuple stand in its place.
        items: Vec<Field>,
    },
}

/// An item of a tuple.
#[derive(Clone)]
pub(crate) struct Field {
    pub(crate) offset: usize,
    pub(crate) value: ParsedArgument,
}

/// The items of all tuples among `arguments`.
pub(crate) fn items(arguments: &[ParsedArgument]) -> impl Iterator<Item = (ArgumentIndex, &Field)> {
    arguments.iter().enumerate().flat_map(|(argument, parsed)| {
        let items = if let ParsedArgument::Struct { items, .. } = parsed { &items[..] } else { &[] };
        (0..).zip(items).map(move |(item, field)| (ArgumentIndex { argument, item: Some(item) }, field))
    })
}

/// A scalar, or an array by value.
#[derive(Clone)]
pub(crate) struct Value {
    primitive: Primitive,
    /// The length of each array, from the innermost out.
    lengths: Vec<u64>,
    bytes: Vec<u8>,
}

impl ParsedArgument {
    /// The argument as the rules of `launch-core` take it.
    pub(crate) fn argument(&self) -> Argument {
        match *self {
            Self::Value(Value { primitive, ref lengths, ref bytes }) => {
                let passing = Passing::Value(if lengths.is_empty() { Type::Primitive(primitive) } else { Type::Array });
                Argument { size: bytes.len(), align: primitive.size(), passing }
            }
            Self::Buffer { passing, .. } => Argument::pointer(passing),
            Self::Null => Argument::pointer(Passing::Null),
            Self::Struct { whole, .. } => whole,
        }
    }

    /// The argument as the dry run takes it.
    pub(crate) fn passed(&self) -> Passed<'_> {
        match *self {
            Self::Value(ref value) => Passed::Bytes(&value.bytes),
            Self::Buffer { offset, bytes, element_size, .. } => {
                Passed::Buffer { bytes, element_size, phase: (offset % BASE_ALIGNMENT) as u8 }
            }
            Self::Null => Passed::Null,
            Self::Struct { ref bytes, .. } => Passed::Bytes(bytes),
        }
    }
}

/// Parses the value of `--args`: a list, or `@` and the path of a file that has one.
pub(crate) fn list_or_file(text: &str) -> Result<Arguments, BadInput> {
    let Some(path) = text.strip_prefix('@') else { return list(text) };
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_FILE_BYTES {
        return Err(format!("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20).into());
    }
    // UTF-16 with no byte order mark is valid UTF-8, with a NUL beside each letter.
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    list(text.ok_or("the file is not UTF-8 text; save it as that")?.trim_start_matches('\u{feff}'))
}

/// Parses arguments that are separated by commas, with or without parentheses around them. As in Rust, `//`
/// starts a comment.
fn list(text: &str) -> Result<Arguments, BadInput> {
    let text = Vec::from_iter(text.lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code))).join("\n");
    let text = (0..MAX_DEPTH).fold(text.as_str(), |text, _| inside(text, '(', ')').unwrap_or(text));
    let read = |(number, item)| {
        given(item).map_err(|cause| match item {
            "" => format!("argument {number} is missing between its commas"),
            _ if split(item, '\n').len() > 1 => {
                format!("argument {number}, `{}`: {cause}\nhelp: {LINE_BREAK}", launch_ptx::Shortened(item))
            }
            _ => format!("argument {number}, `{}`: {cause}", launch_ptx::Shortened(item)),
        })
    };
    Ok(Arguments((1..).zip(split(text, ',')).map(read).collect::<Result<_, _>>()?))
}

fn given(item: &str) -> Result<ParsedArgument, String> {
    syntax::check_brackets(item, MAX_DEPTH)?;
    if let Some(items) = inside(item, '(', ')') {
        return tuple(items);
    }
    let some = item.strip_prefix("Some").and_then(|rest| inside(rest, '(', ')'));
    match some.unwrap_or(item).strip_prefix('&') {
        Some(borrowed) => buffer(borrowed),
        None if some.is_some() => Err(format!("`Some` holds a buffer; {BUFFER_FORM}")),
        None if item == "None" => Ok(ParsedArgument::Null),
        None => value(item, suffix_in(item)).map(ParsedArgument::Value),
    }
}

/// Parses what is inside the parentheses of a tuple. As in Rust, one item with no comma is just that item.
fn tuple(text: &str) -> Result<ParsedArgument, String> {
    let parts = split(text, ',');
    match parts[..] {
        [] => return Err("an empty tuple is no argument".into()),
        [only] if !text.ends_with(',') => return given(only),
        _ => {}
    }
    let (mut layout, mut bytes, mut items) = (TupleLayout::EMPTY, Vec::new(), Vec::new());
    for part in parts {
        let value = given(part)?;
        let offset = layout.push(&value.argument());
        bytes.resize(offset, 0);
        if let Passed::Bytes(own) = value.passed() {
            bytes.extend(own);
        }
        if bytes.len() > MAX_VALUE_BYTES {
            return Err(format!("a tuple has at most {} MiB", MAX_VALUE_BYTES >> 20));
        }
        match value {
            ParsedArgument::Struct { items: inner, .. } => {
                items.extend(inner.into_iter().map(|field| Field { offset: offset + field.offset, ..field }));
            }
            value => items.push(Field { offset, value }),
        }
    }
    let whole = layout.argument();
    bytes.resize(whole.size, 0);
    Ok(ParsedArgument::Struct { whole, bytes, items })
}

/// Parses what follows the `&` of a buffer, such as `mut [f32; 1000][1..]`.
fn buffer(text: &str) -> Result<ParsedArgument, String> {
    let text = text.trim_start();
    let (array, mut views) = bracketed(text.strip_prefix("mut").unwrap_or(text)).ok_or(BUFFER_FORM)?;
    let (element_size, length) = array_type(array)?;
    let element_size = u32::try_from(element_size).ok().filter(|&size| size > 0);
    let element_size = element_size.ok_or("an element has at least 1 byte, and less than 4 GiB")?;
    let (mut start, mut length) = (0, length);
    while !views.is_empty() {
        let (range, rest) = bracketed(views).ok_or(BUFFER_FORM)?;
        let range = view(range, length)?;
        (start, length, views) = (start + range.start, range.end - range.start, rest);
    }
    let element = Primitive::named(split(array, ';')[0]).map_or(Type::Array, Type::Primitive);
    let (passing, size) = (Passing::Buffer { is_mut: text.starts_with("mut"), element }, u64::from(element_size));
    Ok(ParsedArgument::Buffer { offset: start * size, bytes: length * size, element_size, passing })
}

/// Parses `f32; 1000` into the bytes of an element and the length. Their product fits in an `i64`.
fn array_type(text: &str) -> Result<(u64, u64), String> {
    let [element, length] = split(text, ';')[..] else { return Err(BUFFER_FORM.into()) };
    let size = match inside(element, '[', ']') {
        Some(array) => array_type(array).map(|(size, length)| size * length)?,
        None => named(element)?.size() as u64,
    };
    let length = count(length)?;
    match size.checked_mul(length).map(i64::try_from) {
        Some(Ok(_)) => Ok((size, length)),
        _ => Err("its bytes do not fit in 63 bits".into()),
    }
}

/// Parses the range of a view into a buffer of `length` elements.
fn view(range: &str, length: u64) -> Result<std::ops::Range<u64>, String> {
    let (start, end) = range.split_once("..").ok_or("a view takes a range, as in `[1..]` or `[1..9]`")?;
    let start = if start.is_empty() { 0 } else { count(start)? };
    let end = match end.strip_prefix('=') {
        Some(last) => count(last)?.saturating_add(1),
        None if end.is_empty() => length,
        None => count(end)?,
    };
    if start.max(end) > length {
        return Err(format!("the view `[{range}]` goes past the end of {length} elements"));
    }
    if start > end {
        return Err(format!("the view `[{range}]` ends before it starts"));
    }
    Ok(start..end)
}

/// Parses a scalar or an array. As in Rust, one suffix anywhere in an array gives all its numbers their type, which is
/// `inferred`.
fn value(text: &str, inferred: Option<Primitive>) -> Result<Value, String> {
    let Some(array) = inside(text, '[', ']') else {
        let (primitive, bytes) = scalar::read(text, inferred)?;
        return Ok(Value { primitive, lengths: Vec::new(), bytes });
    };
    let (items, copies) = match split(array, ';')[..] {
        [item, _] if named(item).is_ok() => return Err(format!("it lacks its `&`; {BUFFER_FORM}")),
        [item, copies] => (vec![item], count(copies)?),
        _ => (split(array, ','), 1),
    };
    let too_large = || format!("a value has at most {} MiB; {BUFFER_FORM}", MAX_VALUE_BYTES >> 20);
    let (first, rest) = items.split_first().ok_or("an empty array has no type")?;
    let mut all = value(first, inferred)?;
    for item in rest {
        let next = value(item, inferred)?;
        if (next.primitive, &next.lengths) != (all.primitive, &all.lengths) {
            return Err(format!("`{first}` and `{item}` differ in type, but an array has one"));
        }
        all.bytes.extend(next.bytes);
        if all.bytes.len() > MAX_VALUE_BYTES {
            return Err(too_large());
        }
    }
    let fits = |&copies: &usize| copies.checked_mul(all.bytes.len()).is_some_and(|bytes| bytes <= MAX_VALUE_BYTES);
    all.bytes = all.bytes.repeat(usize::try_from(copies).ok().filter(fits).ok_or_else(too_large)?);
    all.lengths.push(items.len() as u64 * copies);
    Ok(all)
}
