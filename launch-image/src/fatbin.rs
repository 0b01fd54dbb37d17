//! Reads a fatbin. NVIDIA documents no part of this: it is what nvcc 12 and 13 were seen to write.

use std::borrow::Cow;

use launch_core::__private::{KernelFacts, Portability, PtxTarget};
use launch_ptx::MAX_BYTES;

use crate::cubin;
use crate::error::{Cause, MOST_MEMBERS, MOST_UNPACKED};
use crate::member::{Member, built};

const PTX: u16 = 1;
const CUBIN: u16 = 2;
const GROUP: u16 = 0x100;

const LZ4: u64 = 0x2000;
const ZSTD: u64 = 0x8000;
const EXACT: u64 = 0x10_0000;
const FAMILY: u64 = 0x20_0000;

fn corrupt(detail: impl ToString) -> Cause {
    Cause::Corrupt("fatbin", detail.to_string())
}

/// The little-endian number of `N` bytes at `offset`.
fn number<const N: usize>(header: &[u8], offset: usize) -> Result<u64, Cause> {
    let bytes: &[u8; N] =
        header.get(offset..).and_then(<[u8]>::first_chunk).ok_or_else(|| corrupt("a header is cut off"))?;
    Ok(bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
}

/// Takes the first `length` of `bytes`.
fn take<'a>(bytes: &mut &'a [u8], length: u64, what: &str) -> Result<&'a [u8], Cause> {
    let left = bytes.len();
    let taken = usize::try_from(length).ok().and_then(|length| bytes.split_off(..length));
    taken.ok_or_else(|| corrupt(format_args!("{what} has {length} bytes, but only {left} are left")))
}

/// A member that has not been unpacked.
pub(crate) struct Packed<'a> {
    target: PtxTarget,
    is_cubin: bool,
    flags: u64,
    payload: &'a [u8],
    unpacked: u64,
}

/// The cubins and the PTX in `bytes`. Other members, such as those for link-time optimisation, are skipped.
pub(crate) fn members(mut bytes: &[u8]) -> Result<Vec<Packed<'_>>, Cause> {
    let (header, length) = (number::<2>(bytes, 6)?, number::<8>(bytes, 8)?);
    take(&mut bytes, header, "its header")?;
    let (mut rest, mut all) = (take(&mut bytes, length, "its list of members")?, Vec::new());
    while !rest.is_empty() {
        let length = number::<4>(rest, 4)?;
        let header = take(&mut rest, length, "a member's header")?;
        let mut payload = take(&mut rest, number::<8>(header, 8)?, "a member")?;
        let kind = number::<2>(header, 0)? as u16;
        match kind {
            GROUP => return Err(Cause::Concatenated),
            PTX | CUBIN if all.len() == MOST_MEMBERS => return Err(Cause::TooManyMembers),
            PTX | CUBIN => {}
            _ => continue,
        }
        let (sm, flags) = (number::<4>(header, 28)? as u32, number::<8>(header, 40)?);
        let portability = match (flags & EXACT, flags & FAMILY) {
            (0, 0) => Portability::Later,
            (0, _) => Portability::Family,
            _ => Portability::Exact,
        };
        let target =
            PtxTarget::numbered(sm, portability).ok_or_else(|| corrupt(format_args!("a member is for sm_{sm}")))?;
        let mut unpacked = payload.len() as u64;
        if flags & (LZ4 | ZSTD) != 0 {
            (payload, unpacked) =
                (take(&mut payload, number::<4>(header, 16)?, "a packed member")?, number::<8>(header, 56)?);
        }
        let member = Packed { target, is_cubin: kind == CUBIN, flags, payload, unpacked };
        if unpacked > MAX_BYTES {
            return Err(member.blame(Cause::UnpacksTo(unpacked)));
        }
        all.push(member);
    }
    match all.iter().map(|member| member.unpacked).sum() {
        _ if all.is_empty() => Err(Cause::NoCode),
        total if total > MOST_UNPACKED => Err(Cause::AllUnpackTo(total)),
        _ => Ok(all),
    }
}

impl<'a> Packed<'a> {
    pub(crate) fn built(&self) -> KernelFacts {
        built(self.target, self.is_cubin)
    }

    pub(crate) fn read(&self) -> Result<Member<'a>, Cause> {
        let read = |bytes: Cow<'a, [u8]>| match self.is_cubin {
            true => cubin::read(&bytes, self.target.portability),
            false => Member::of_ptx(bytes),
        };
        self.unpack().and_then(read).map_err(|cause| self.blame(cause))
    }

    fn blame(&self, cause: Cause) -> Cause {
        Cause::InMember { target: self.target, is_cubin: self.is_cubin, cause: Box::new(cause) }
    }

    /// Neither library writes past the room that it is given.
    fn unpack(&self) -> Result<Cow<'a, [u8]>, Cause> {
        if self.flags & (LZ4 | ZSTD) == 0 {
            return Ok(self.payload.into());
        }
        let mut bytes = vec![0; self.unpacked as usize];
        let length = match self.flags & ZSTD {
            0 => lz4_flex::block::decompress_into(self.payload, &mut bytes).map_err(corrupt)?,
            _ => ruzstd::decoding::FrameDecoder::new().decode_all(self.payload, &mut bytes).map_err(corrupt)?,
        };
        match length == bytes.len() {
            true => Ok(bytes.into()),
            false => Err(corrupt(format_args!("it unpacks to {length} bytes, not {}", bytes.len()))),
        }
    }
}
