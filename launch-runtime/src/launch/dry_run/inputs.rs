//! All that the dry run learns of a launch, as one row of words.
//!
//! The run is given nothing but what is read back from them, so equal words mean an equal verdict.

use cudarc::driver::{CudaStream, DriverError};
use launch_core::Dim3;
use launch_dry_run::{Launch, Passed};

use super::Subject;
use crate::args::erased::Arg;
use crate::driver::config::Dispatch;
use crate::launch::route::{Route, peeking};
use crate::launch::site::Site;

/// The kernel and the shape, then for each argument a word with one of the tags in its low byte.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Inputs(Vec<u64>);

/// The rest of the word is its size, and its bytes follow.
const VALUE: u8 = 0;
/// The next byte is its phase and the high half its element's size. Its length in bytes follows.
const BUFFER: u8 = 1;
const NULL: u8 = 2;
const UNKNOWN: u8 = 3;

const WORD: usize = size_of::<u64>();

#[inline(always)]
fn pair(low: u32, high: u32) -> u64 {
    low as u64 | (high as u64) << u32::BITS
}

fn halves(word: u64) -> [u32; 2] {
    [word as u32, (word >> u32::BITS) as u32]
}

impl Inputs {
    /// The memory that they take.
    pub(super) fn bytes(&self) -> usize {
        self.0.len() * WORD
    }

    /// Makes them those of this launch, with no effect on any stream.
    #[inline]
    pub(super) fn read(
        &mut self,
        site: &Site<'_>,
        route: Route<'_>,
        subject: &Subject,
        dispatch: &Dispatch,
    ) -> Result<(), DriverError> {
        let (Subject { entry, unit }, Dispatch { shape, cluster, cooperative, dependent: _ }) = (subject, dispatch);
        let (grid, block, cluster) = (&shape.grid, &shape.block, cluster.unwrap_or(Dim3::new(0, 0, 0)));
        self.0.clear();
        self.0.extend_from_slice(&[
            entry.image,
            entry.position as u64,
            // Neither factor has more than 32 bits.
            grid.x as u64 * unit.x as u64,
            grid.y as u64 * unit.y as u64,
            grid.z as u64 * unit.z as u64,
            pair(block.x, block.y),
            pair(block.z, shape.shared),
            pair(cluster.x, cluster.y),
            pair(cluster.z, *cooperative as u32),
        ]);
        // Only a launch with no arguments has no stream.
        let Some(stream) = route.stream else { return Ok(()) };
        peeking(stream, site.args, |muted| site.args.iter().for_each(|arg| self.push(arg, muted, stream)))
    }

    #[inline(always)]
    fn push(&mut self, arg: &Arg, muted: &CudaStream, own: &CudaStream) {
        let size = arg.ty.size;
        if arg.ty.buffer.is_none() {
            let start = self.0.len();
            self.0.push(VALUE as u64 | (size as u64) << u8::BITS);
            if !arg.append_value(&mut self.0) {
                self.0[start] = UNKNOWN as u64;
            }
            return;
        }
        let Some(buffer) = arg.buffer() else { return self.0.push(NULL as u64) };
        let stream = if buffer.ty.is_foreign() { own } else { muted };
        match (buffer.access(stream).address, u32::try_from(size.max(1)), buffer.len().checked_mul(size)) {
            (0, _, Some(1..)) => self.0.push(NULL as u64),
            (address, Ok(element_size), Some(bytes)) => {
                let low = u32::from_le_bytes([BUFFER, address as u8, 0, 0]);
                self.0.extend_from_slice(&[pair(low, element_size), bytes as u64]);
            }
            _ => self.0.push(UNKNOWN as u64),
        }
    }

    /// Runs `work` on the launch that they stand for, unless an axis has more blocks than a `u32` counts.
    pub(super) fn with_launch<R>(&self, work: impl FnOnce(&Launch<'_>) -> R) -> Option<R> {
        let (&[_, _, x, y, z, block_xy, block_z, cluster_xy, cluster_z], mut rest) = self.0.split_first_chunk()?;
        let size = |xy, z| Dim3::new(halves(xy)[0], halves(xy)[1], halves(z)[0]);
        let mut arguments = Vec::new();
        while let Some(&first) = rest.split_off_first() {
            arguments.push(match first as u8 {
                VALUE => {
                    let size = (first >> u8::BITS) as usize;
                    let words = rest.split_off(..size.div_ceil(WORD))?;
                    // SAFETY: that many bytes lie within the words.
                    Passed::Bytes(unsafe { std::slice::from_raw_parts(words.as_ptr().cast(), size) })
                }
                BUFFER => Passed::Buffer {
                    bytes: *rest.split_off_first()?,
                    element_size: halves(first)[1],
                    phase: (first >> u8::BITS) as u8,
                },
                NULL => Passed::Null,
                _ => Passed::Unknown,
            });
        }
        Some(work(&Launch {
            grid: Dim3::new(x.try_into().ok()?, y.try_into().ok()?, z.try_into().ok()?),
            block: size(block_xy, block_z),
            cluster: (cluster_xy != 0).then(|| size(cluster_xy, cluster_z)),
            cooperative: halves(cluster_z)[1] == 1,
            shared: halves(block_z)[1],
            arguments: &arguments,
        }))
    }
}
