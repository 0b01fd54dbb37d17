//! Kernels of votes and shuffles, in which each lane of a block has operands of its own.

use std::fmt::Write;

use launch_dry_run::{Launch, Passed, Program};
use launch_runtime::Dim3;

/// Whole warps, a last warp that is partial, and warps that span rows and planes.
pub const BLOCKS: [Dim3; 4] = [Dim3::new(32, 1, 1), Dim3::new(64, 1, 1), Dim3::new(40, 1, 1), Dim3::new(5, 3, 3)];

/// Each writes `%r`. It may read `%lane`; `%v` and `%p`, which differ between lanes; `%b`, a number that all lanes
/// share; `%c`, a valid operand `c` of a shuffle; and `%half`, the member mask of the lane's half of its warp.
pub fn forms() -> Vec<String> {
    let mut forms = Vec::new();
    for mode in ["up", "down", "bfly", "idx"] {
        forms.extend([
            format!("shfl.sync.{mode}.b32 %r, %v, %b, %c, -1;"),
            format!("shfl.sync.{mode}.b32 %r, %v, %v, %c, -1;"),
            format!("shfl.sync.{mode}.b32 %r, %v, %b, %c, %half;"),
            format!("shfl.sync.{mode}.b32 %r|%q, %v, %b, %c, -1; selp.b32 %r, 1, 0, %q;"),
            format!("shfl.sync.{mode}.b32 %v, %v, %b, %c, -1; shfl.sync.bfly.b32 %r, %v, 1, 31, -1;"),
        ]);
    }
    for (before, mask) in [("", "-1"), ("", "%half"), ("setp.gt.u32 %q, %lane, %b; @%q ret;", "-1")] {
        for operand in ["%p", "!%p"] {
            forms.push(format!("{before} vote.sync.ballot.b32 %r, {operand}, {mask};"));
            let vote = |mode| format!("{before} vote.sync.{mode}.pred %q, {operand}, {mask}; selp.b32 %r, 1, 0, %q;");
            forms.extend(["any", "all", "uni"].map(vote));
        }
    }
    // The halves of a warp arrive at the last vote after different numbers of others.
    forms.push(
        "setp.lt.u32 %q, %lane, 16; @%q vote.sync.ballot.b32 %v, %p, 0xffff; setp.lt.s32 %p, %v, 0;
        vote.sync.ballot.b32 %r, %p, -1; setp.gt.u32 %q, %b, 15; selp.b32 %r, %r, %b, %q;"
            .to_owned(),
    );
    forms
}

/// What a launch gives its lanes.
#[derive(Clone, Copy, Debug)]
pub struct Operands {
    /// `%v` is a hash of this and the thread's rank.
    pub seed: u32,
    /// `%p` holds where `%v` is below this.
    pub threshold: u32,
    pub b: u32,
    pub c: u32,
    /// The rank in the block of the thread that stores its result.
    pub observer: u32,
}

impl Operands {
    pub fn random(block: Dim3, rng: &mut fastrand::Rng) -> Self {
        let (width, any) = (1 << rng.u32(..6), rng.u32(..));
        Self {
            seed: rng.u32(..),
            threshold: rng.choice([0, 1 << 27, any, !(1 << 27), u32::MAX]).unwrap(),
            b: rng.u32(..40),
            c: (32 - width) << 8 | rng.choice([0, 31, 31, any % 32]).unwrap(),
            observer: rng.u32(..block.x * block.y * block.z),
        }
    }

    pub fn words(&self) -> [u32; 5] {
        [self.seed, self.threshold, self.b, self.c, self.observer]
    }

    /// `%v` of the thread with this `rank`.
    pub fn value(&self, rank: u32) -> u32 {
        let product = (rank ^ self.seed).wrapping_mul(0x9e37_79b9);
        (product ^ product >> 15).wrapping_mul(0x85eb_ca6b)
    }
}

/// A module with a kernel `kN(operands, out)` for each form. The observer stores its result in `out[0]`. Only if
/// `out` is null, it first stores to the byte whose offset is the result, which shows that result to a dry run.
pub fn module(forms: &[String]) -> String {
    let mut ptx = ".version 8.0\n.target sm_80\n.address_size 64\n".to_owned();
    for (at, form) in forms.iter().enumerate() {
        writeln!(
            ptx,
            ".visible .entry k{at}(.param .align 4 .b8 given[20], .param .u64 out) {{
            .reg .pred %p, %q; .reg .b32 %r, %v, %b, %c, %half, %lane, %rank, %t, %u; .reg .b64 %out, %at;
            mov.u32 %rank, %tid.z; mov.u32 %t, %ntid.y; mov.u32 %u, %tid.y; mad.lo.u32 %rank, %rank, %t, %u;
            mov.u32 %t, %ntid.x; mov.u32 %u, %tid.x; mad.lo.u32 %rank, %rank, %t, %u;
            mov.u32 %lane, %laneid; and.b32 %t, %lane, 16; shl.b32 %half, 0xffff, %t;
            ld.param.u32 %t, [given]; xor.b32 %v, %rank, %t; mul.lo.u32 %v, %v, 0x9e3779b9;
            shr.u32 %t, %v, 15; xor.b32 %v, %v, %t; mul.lo.u32 %v, %v, 0x85ebca6b;
            ld.param.u32 %t, [given+4]; setp.lt.u32 %p, %v, %t; ld.param.u32 %b, [given+8]; ld.param.u32 %c, [given+12];
            {form}
            ld.param.u32 %t, [given+16]; setp.ne.u32 %q, %rank, %t; @%q ret;
            ld.param.u64 %out, [out]; setp.eq.u64 %q, %out, 0; cvt.u64.u32 %at, %r; add.u64 %at, %out, %at;
            @%q st.u8 [%at], 0; @!%q st.u32 [%out], %r; ret; }}"
        )
        .unwrap();
    }
    ptx
}

/// The observer's result by a dry run of such a kernel, if that is known.
pub fn result(program: &Program, block: Dim3, operands: Operands) -> Option<u32> {
    let bytes = operands.words().map(u32::to_le_bytes);
    let (grid, arguments) = (Dim3::new(1, 1, 1), &[Passed::Bytes(bytes.as_flattened()), Passed::Null]);
    let report =
        program.run(&Launch { grid, block, cluster: None, cooperative: false, shared: 0, arguments, items: &[] });
    report.fault.map(|fault| fault.access.offset as u32)
}
