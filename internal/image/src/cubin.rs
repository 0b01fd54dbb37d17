//! Reads a cubin. NVIDIA documents no part of this: it is what nvcc 12 and 13 were seen to write.

use std::collections::HashMap;

use launch_core::__private::{KernelFacts, Kind, Portability, PtxTarget};
use launch_core::Dim3;
use launch_ptx::{Entry, Param};
use object::read::elf::{ElfFile64, ElfSection64};
use object::{LittleEndian, Object, ObjectKind, ObjectSection, ObjectSymbol, SymbolKind};

use crate::error::Cause;
use crate::layout::check_cubin;
use crate::member::{Member, built};

const MACHINE_CUDA: [u8; 2] = 190u16.to_le_bytes();
/// The bit of a symbol's `st_other` that marks a kernel.
const IS_KERNEL: u8 = 0x10;
/// What a kernel's shared section has besides its arrays, from sm_90 on.
const RESERVED_SHARED: u64 = 1024;

/// Codes of records.
mod code {
    pub(super) const MAX_THREADS: u8 = 0x05;
    pub(super) const IS_EXACT: u8 = 0x09;
    pub(super) const REQUIRED_BLOCK: u8 = 0x10;
    pub(super) const PARAMETER: u8 = 0x17;
    pub(super) const REGISTERS: u8 = 0x2f;
    pub(super) const REQUIRED_CLUSTER: u8 = 0x3d;
    pub(super) const NEEDS_CLUSTER: u8 = 0x3e;
    pub(super) const MAX_CLUSTER: u8 = 0x3f;
    pub(super) const LARGE_PARAMETER: u8 = 0x45;
    pub(super) const GRID_COUNTS_CLUSTERS: u8 = 0x5b;
}

fn corrupt(detail: impl ToString) -> Cause {
    Cause::Corrupt("cubin", detail.to_string())
}

fn unfamiliar(detail: impl ToString) -> Cause {
    Cause::Unfamiliar("cubin", detail.to_string())
}

/// One attribute in a section such as `.nv.info`.
struct Record<'a> {
    code: u8,
    payload: &'a [u8],
}

impl Record<'_> {
    fn words<const N: usize>(&self) -> Result<[u32; N], Cause> {
        let words = self.payload.as_chunks().0.first_chunk().ok_or_else(|| unfamiliar("a record is too short"))?;
        Ok(words.map(u32::from_le_bytes))
    }

    fn size(&self) -> Result<Dim3, Cause> {
        let size = self.words().map(|[x, y, z]| Dim3::new(x, y, z))?;
        if size.volume() == 0 { Err(unfamiliar("a kernel's bound is 0")) } else { Ok(size) }
    }
}

/// Each record has a format, a code and two more bytes. In format 4, those two give the length of a payload.
fn records(mut bytes: &[u8]) -> Result<Vec<Record<'_>>, Cause> {
    let mut all = Vec::new();
    while let Some(([format, code, low, high], rest)) = bytes.split_first_chunk().map(|(head, rest)| (*head, rest)) {
        let (payload, rest) = match format {
            1..=3 => (&bytes[2..4], rest),
            4 => rest
                .split_at_checked(u16::from_le_bytes([low, high]).into())
                .ok_or_else(|| corrupt("a record is cut off"))?,
            0 => return Err(corrupt("a record is zeroed")),
            _ => return Err(unfamiliar(format_args!("a record has the unknown format {format}"))),
        };
        all.push(Record { code, payload });
        bytes = rest;
    }
    if bytes.is_empty() { Ok(all) } else { Err(corrupt("a record is cut off")) }
}

/// The file's sections, by their names.
struct Sections<'a, 'f>(HashMap<&'a [u8], ElfSection64<'a, 'f, LittleEndian>>);

impl<'a> Sections<'a, '_> {
    fn records(&self, name: &str) -> Result<Option<Vec<Record<'a>>>, Cause> {
        self.0.get(name.as_bytes()).map(|section| records(section.data().map_err(corrupt)?)).transpose()
    }
}

/// A fatbin tells the `portability` of its members, which a cubin shows only in part.
pub(crate) fn read(bytes: &[u8], portability: Portability) -> Result<Member<'static>, Cause> {
    let header: &[u8; 64] = bytes.first_chunk().ok_or_else(|| corrupt("it ends within its header"))?;
    if header.starts_with(b"\x7fELF") && header[18..20] != MACHINE_CUDA {
        return Err(Cause::Host);
    }
    check_cubin(bytes)?;
    let (abi, flags) = (header[8], &header[48..52]);
    let (number, is_exact) = match abi {
        7 => (flags[0], flags[1] & 8 != 0),
        8 => (flags[1], flags[0] & 8 != 0),
        _ => return Err(Cause::Abi(abi)),
    };
    let file = ElfFile64::<LittleEndian>::parse(bytes).map_err(corrupt)?;
    if file.kind() == ObjectKind::Relocatable {
        return Err(Cause::Relocatable);
    }
    let named = file.sections().map(|section| Ok((section.name_bytes().map_err(corrupt)?, section)));
    let sections = Sections(named.collect::<Result<_, Cause>>()?);
    let says_exact = |record: &Record<'_>| record.code == code::IS_EXACT && record.payload.first() == Some(&1);
    let is_exact = is_exact || sections.records(".nv.compat")?.is_some_and(|all| all.iter().any(says_exact));
    let target = PtxTarget::numbered(number.into(), if is_exact { Portability::Exact } else { portability });
    let target = target.ok_or_else(|| unfamiliar(format_args!("it is built for sm_{number}")))?;

    let counts = sections.records(".nv.info")?.into_iter().flatten().filter(|record| record.code == code::REGISTERS);
    let counts = counts.map(|record| record.words().map(|[symbol, count]| (symbol as usize, count)));
    let (registers, mut entries) = (counts.collect::<Result<HashMap<_, _>, _>>()?, Vec::new());
    // One that is built with `-ewp` is linked when it is loaded, and has no reserve yet.
    let reserve =
        if target.capability.major >= 9 && file.kind() == ObjectKind::Executable { RESERVED_SHARED } else { 0 };
    // No file that ptxas writes has a name or a record twice.
    let mut room = bytes.len();
    for symbol in file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text && !symbol.is_undefined()) {
        if symbol.elf_symbol().st_other.0 & IS_KERNEL != 0 {
            let count =
                registers.get(&symbol.index().0).ok_or_else(|| unfamiliar("a kernel has no count of registers"))?;
            let facts = KernelFacts { registers: *count, ..built(target, true) };
            entries.push(kernel(symbol.name().map_err(corrupt)?, facts, reserve, &sections, &mut room)?);
        }
    }
    if entries.is_empty() { Err(Cause::NoKernels) } else { Ok(Member::new(target, entries, None)) }
}

/// The kernel `name`, with the rest of its `facts`. The bytes of its name and its records are subtracted from `room`.
fn kernel(
    name: &str,
    mut facts: KernelFacts,
    reserve: u64,
    sections: &Sections<'_, '_>,
    room: &mut usize,
) -> Result<Entry, Cause> {
    let records =
        sections.records(&format!(".nv.info.{name}"))?.ok_or_else(|| unfamiliar("a kernel has no records"))?;
    *room = room.checked_sub(name.len() + 4 * records.len()).ok_or_else(|| corrupt("its kernels overlap"))?;
    let mut sizes = HashMap::new();
    for record in records {
        match record.code {
            code::PARAMETER | code::LARGE_PARAMETER => {
                let [_, place, word] = record.words()?;
                sizes.insert(place & 0xffff, if record.code == code::PARAMETER { word >> 18 } else { word & 0xffff });
            }
            code::MAX_THREADS => facts.max_threads = record.size()?.volume().try_into().ok(),
            code::REQUIRED_BLOCK => facts.required_block = Some(record.size()?),
            code::REQUIRED_CLUSTER => facts.required_cluster = Some(record.size()?),
            code::NEEDS_CLUSTER => facts.needs_cluster = true,
            code::MAX_CLUSTER => {
                facts.max_cluster = record.words().map(|[most]| Some(most).filter(|&most| most > 0))?
            }
            code::GRID_COUNTS_CLUSTERS => facts.grid_counts_clusters = true,
            _ => {}
        }
    }
    // The records tell no integer from a float.
    let param = |ordinal| Some(Param { name: String::new(), size: *sizes.get(&(ordinal as u32))?, kind: Kind::Bytes });
    let params: Option<_> = (0..sizes.len()).map(param).collect();
    let params = params.ok_or_else(|| unfamiliar("a kernel's parameters are not numbered in a row"))?;
    let shared = sections.0.get(format!(".nv.shared.{name}").as_bytes()).map_or(0, ObjectSection::size);
    let shared = shared.saturating_sub(reserve);
    facts.static_shared = shared.try_into().map_err(|_| corrupt("a kernel has 4 GiB of shared memory"))?;
    Ok(Entry { name: name.to_owned(), params: Some(params), facts, assumptions: Vec::new() })
}
