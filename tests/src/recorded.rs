//! The launches in `kernels/memory/`, with `compute-sanitizer`'s verdicts.

use std::collections::HashMap;

use launch_dry_run::{Launch, Passed, Program, Report};
use launch_ptx::Outline;
use launch_runtime::Dim3;

use crate::csv;

pub const LAUNCHES: &str = include_str!("../kernels/memory/launches.csv");
pub const IDIOMS: &str = include_str!("../kernels/memory/idioms.csv");

#[derive(Clone, Debug)]
pub enum Argument {
    Bytes(Vec<u8>),
    /// A view of an allocation of `length` elements, from element `start`.
    Buffer {
        length: u64,
        start: u64,
        element_size: u32,
    },
    Null,
}

#[derive(Clone, Debug)]
pub struct Recorded {
    pub ptx: &'static str,
    pub kernel: &'static str,
    pub grid: Dim3,
    pub block: Dim3,
    pub shared: u32,
    pub arguments: Vec<Argument>,
    pub slip: &'static str,
    pub is_clean: bool,
    pub depends_on_data: bool,
}

pub fn launches(table: &'static str) -> Vec<Recorded> {
    let read = |row: &csv::Row<'static>| Recorded {
        ptx: row.text("ptx"),
        kernel: row.text("kernel"),
        grid: row.size("grid").unwrap(),
        block: row.size("block").unwrap(),
        shared: row.number("shared"),
        arguments: arguments(row.text("args")),
        slip: row.text("slip"),
        is_clean: row.text("sanitizer") == "clean",
        depends_on_data: row.text("sanitizer") != "clean"
            && if table == IDIOMS { row.text("depends_on_data") == "true" } else { is_masked(row) },
    };
    csv::rows(table).iter().map(read).collect()
}

/// `masked_fill` writes only where its mask is 0, so only a fault in the mask itself is certain.
fn is_masked(row: &csv::Row<'_>) -> bool {
    let mask_covers = |mask: u64, count: &[u8]| mask >= u32::from_le_bytes(count.try_into().unwrap()).into();
    row.text("kernel") == "masked_fill"
        && matches!(&arguments(row.text("args"))[..], [_, Argument::Buffer { length, .. }, _, Argument::Bytes(count)] if mask_covers(*length, count))
}

/// Whether `launch`, which is faulty when optimised, is right in this `build`. `-G` moves a `float2` as two floats.
pub fn is_clean_in_debug_build(launch: &Recorded, build: &str) -> bool {
    (build, launch.kernel, launch.slip) == ("idioms-debug.ptx", "bit_reverse", "view_at_1")
}

/// The PTX file of this name.
pub fn ptx(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/kernels/memory/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Parses a list of arguments in the syntax of `launch-check --args`.
pub fn arguments(list: &str) -> Vec<Argument> {
    let mut depth = 0;
    let ends = |character| {
        depth += i32::from(character == '[') - i32::from(character == ']');
        character == ',' && depth == 0
    };
    list.split(ends).map(str::trim).filter(|item| !item.is_empty()).map(argument).collect()
}

fn argument(item: &str) -> Argument {
    let words: Vec<&str> = item.split(['[', ']', ';', ',', ' ']).filter(|word| !word.is_empty()).collect();
    match words[..] {
        ["None"] => Argument::Null,
        ["&" | "&mut", element, length, ref view @ ..] => Argument::Buffer {
            length: length.parse().unwrap(),
            start: view.first().map_or(0, |range| range.trim_end_matches('.').parse().unwrap()),
            element_size: element[1..].parse::<u32>().unwrap() / 8,
        },
        _ => Argument::Bytes(words.into_iter().flat_map(scalar).collect()),
    }
}

fn scalar(word: &str) -> Vec<u8> {
    let (value, suffix) = word.split_at(word.rfind(['i', 'u', 'f']).unwrap());
    match suffix {
        "f32" => value.parse::<f32>().unwrap().to_le_bytes().into(),
        "f64" => value.parse::<f64>().unwrap().to_le_bytes().into(),
        _ => value.parse::<i128>().unwrap().to_le_bytes()[..suffix[1..].parse::<usize>().unwrap() / 8].into(),
    }
}

impl Argument {
    pub fn passed(&self) -> Passed<'_> {
        match *self {
            Self::Bytes(ref bytes) => Passed::Bytes(bytes),
            Self::Buffer { length, start, element_size } => {
                let size = u64::from(element_size);
                Passed::Buffer { bytes: (length - start) * size, element_size, phase: (start * size) as u8 }
            }
            Self::Null => Passed::Null,
        }
    }
}

/// The kernel `name` of `ptx`, ready for dry runs.
pub fn program(ptx: &[u8], name: &str) -> Program {
    Program::new(Outline::read(ptx).unwrap().decode(ptx, name).unwrap())
}

/// The program of each kernel in `launches`, by name. Kernels recorded from the file `plain` are read from the file
/// `build` instead, such as the same source compiled with `-G`.
pub fn programs(launches: &[Recorded], plain: &str, build: &str) -> HashMap<&'static str, Program> {
    let mut programs = HashMap::new();
    for launch in launches {
        let file = if launch.ptx == plain { build } else { launch.ptx };
        programs.entry(launch.kernel).or_insert_with(|| program(&ptx(file), launch.kernel));
    }
    programs
}

impl Recorded {
    pub fn dry_run(&self, program: &Program) -> Report {
        self.with_launch(|launch| program.run(launch))
    }

    pub fn with_launch<R>(&self, work: impl FnOnce(&Launch<'_>) -> R) -> R {
        let arguments: Vec<_> = self.arguments.iter().map(Argument::passed).collect();
        work(&Launch {
            grid: self.grid,
            block: self.block,
            cluster: None,
            cooperative: false,
            shared: self.shared,
            arguments: &arguments,
            items: &[],
        })
    }
}
