//! Reads a fatbin. NVIDIA documents no part of this: it is what nvcc 12 and 13 were seen to write.

use std::borrow::Cow;

use launch_core::__private::{KernelFacts, Portability, PtxTarget};
use launch_ptx::MAX_BYTES;

use crate::cubin;
use crate::error::{Cause, MOST_MEMBERS, MOST_UNPACKED};
use crate::layout::{CUBIN, Stored, fatbin_members};
use crate::member::{Member, built};

const PTX: u64 = 1;
const GROUP: u64 = 0x100;

const LZ4: u64 = 0x2000;
const ZSTD: u64 = 0x8000;
const EXACT: u64 = 0x10_0000;
const FAMILY: u64 = 0x20_0000;

fn corrupt(detail: impl ToString) -> Cause {
    Cause::Corrupt("fatbin", detail.to_string())
}

fn unfamiliar(detail: impl ToString) -> Cause {
    Cause::Unfamiliar("fatbin", detail.to_string())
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
pub(crate) fn members(bytes: &[u8]) -> Result<Vec<Packed<'_>>, Cause> {
    let mut all = Vec::new();
    fatbin_members(bytes, |Stored { header, mut payload }| {
        let kind = header.number::<2>(0)?;
        match kind {
            GROUP => return Err(Cause::Concatenated),
            PTX | CUBIN if all.len() == MOST_MEMBERS => return Err(Cause::TooManyMembers),
            PTX | CUBIN => {}
            _ => return Ok(()),
        }
        let (sm, flags) = (header.number::<4>(28)? as u32, header.number::<8>(40)?);
        let portability = match (flags & EXACT, flags & FAMILY) {
            (0, 0) => Portability::Later,
            (0, _) => Portability::Family,
            _ => Portability::Exact,
        };
        let target =
            PtxTarget::numbered(sm, portability).ok_or_else(|| unfamiliar(format_args!("a member is for sm_{sm}")))?;
        let (compressed, mut unpacked) = (header.number::<4>(16)?, payload.bytes.len() as u64);
        if flags & (LZ4 | ZSTD) != 0 {
            (payload, unpacked) = (payload.part(0, compressed, "a packed member")?, header.number::<8>(56)?);
        } else if compressed != 0 {
            return Err(unfamiliar("a member is packed with neither LZ4 nor zstd"));
        }
        let member = Packed { target, is_cubin: kind == CUBIN, flags, payload: payload.bytes, unpacked };
        if unpacked > MAX_BYTES {
            return Err(member.blame(Cause::UnpacksTo(unpacked)));
        }
        all.push(member);
        Ok(())
    })?;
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
