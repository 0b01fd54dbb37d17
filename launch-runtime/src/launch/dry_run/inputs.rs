//! All that the dry run learns of a launch: a key, and the length of each buffer.
//!
//! The run is given nothing but what is read back from these, so nothing that is left out of the key can change
//! its verdict.

use cudarc::driver::{CudaStream, DriverError};
use launch_core::__private::ArgumentIndex;
use launch_core::Dim3;
use launch_dry_run::{ArgumentFilter, Item, Launch, Passed};

use crate::args::erased::Arg;
use crate::args::structs::{Placed, items, parameters};
use crate::driver::config::Dispatch;
use crate::launch::route::{Route, peek};
use crate::launch::site::Site;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Inputs {
    /// The shape, then for each argument a word with one of the tags below in its low byte.
    pub(super) key: Vec<u64>,
    /// The bytes of each argument that is a buffer, and 0 for any other.
    pub(super) lengths: Vec<u64>,
}

/// The rest of the word is a number of bytes, which follow.
const VALUE: u8 = 0;
/// The next byte is its phase, the one after tells whether it is empty, and the high half is its element's size.
const BUFFER: u8 = 1;
const NULL: u8 = 2;
const UNKNOWN: u8 = 3;
/// The next argument is a buffer inside a struct. The high half is its offset, and the word after this one has its index.
const ITEM: u8 = 4;

const WORD: usize = size_of::<u64>();

fn pair(low: u32, high: u32) -> u64 {
    low as u64 | (high as u64) << u32::BITS
}

fn halves(word: u64) -> [u32; 2] {
    [word as u32, (word >> u32::BITS) as u32]
}

impl Inputs {
    /// Reads a launch, with no effect on any stream. Of each argument it keeps what its filter needs. `unit` is
    /// the blocks that one unit of the grid stands for.
    pub(super) fn read(
        &mut self,
        site: &Site<'_>,
        route: Route<'_>,
        unit: Dim3,
        dispatch: &Dispatch,
        filters: &mut [ArgumentFilter],
    ) -> Result<(), DriverError> {
        let Dispatch { shape, cluster, cooperative, dependent: _ } = dispatch;
        let (grid, block, cluster) = (&shape.grid, &shape.block, cluster.unwrap_or(Dim3::new(0, 0, 0)));
        self.lengths.clear();
        self.key.clear();
        self.key.extend_from_slice(&[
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
        let parameters = parameters(site.args);
        for (arg, filter) in parameters.iter().zip(&mut *filters) {
            let length = self.push(arg, filter, stream)?;
            self.lengths.push(length);
        }
        if parameters.len() < site.args.len() {
            self.push_items(site, filters, stream)?;
        }
        Ok(())
    }

    /// Appends each buffer inside a struct, if the kernel reads that part of the struct.
    fn push_items(
        &mut self,
        site: &Site<'_>,
        filters: &[ArgumentFilter],
        stream: &CudaStream,
    ) -> Result<(), DriverError> {
        let is_read =
            |item: &Placed<'_>| filters.get(item.index.argument).is_some_and(|own| item.offset / WORD < own.words());
        for Placed { arg, index, offset } in
            items(site.args).filter(|item| item.arg.ty.buffer.is_some()).filter(is_read)
        {
            // A filter has at most 2^15 bytes.
            self.key.extend([pair(ITEM.into(), offset as u32), pair(index.argument as u32, index.item.unwrap_or(0))]);
            let length = self.push_buffer(arg, stream)?;
            self.lengths.push(length);
        }
        Ok(())
    }

    /// Appends one argument to the key, and gives its bytes if it is a buffer.
    fn push(&mut self, arg: &Arg, filter: &mut ArgumentFilter, stream: &CudaStream) -> Result<u64, DriverError> {
        let (size, start, words) = (arg.ty.size, self.key.len(), filter.words());
        if words > 0 && arg.ty.buffer.is_some() {
            return self.push_buffer(arg, stream);
        }
        self.key.push(UNKNOWN as u64);
        if words > 0 && arg.append_value(&mut self.key) {
            self.key[start] = VALUE as u64 | (size.min(words * WORD) as u64) << u8::BITS;
            self.key.truncate(start + 1 + words);
            filter.reduce(&mut self.key[start + 1..]);
        }
        Ok(0)
    }

    fn push_buffer(&mut self, arg: &Arg, stream: &CudaStream) -> Result<u64, DriverError> {
        let (size, start) = (arg.ty.size, self.key.len());
        self.key.push(UNKNOWN as u64);
        let Some(buffer) = arg.buffer() else {
            self.key[start] = NULL as u64;
            return Ok(0);
        };
        match (peek(buffer, stream)?.address, u32::try_from(size.max(1)), buffer.len().checked_mul(size)) {
            (0, _, Some(1..)) => self.key[start] = NULL as u64,
            (address, Ok(element_size), Some(bytes)) => {
                self.key[start] =
                    pair(u32::from_le_bytes([BUFFER, address as u8, (bytes == 0) as u8, 0]), element_size);
                return Ok(bytes as u64);
            }
            _ => {}
        }
        Ok(0)
    }

    /// Runs `work` on the launch that was read, unless an axis has more blocks than a `u32` counts.
    pub(super) fn with_launch<R>(&self, work: impl FnOnce(&Launch<'_>) -> R) -> Option<R> {
        let (&[x, y, z, block_xy, block_z, cluster_xy, cluster_z], mut rest) = self.key.split_first_chunk()?;
        let size = |xy, z| Dim3::new(halves(xy)[0], halves(xy)[1], halves(z)[0]);
        let (mut arguments, mut items) = (Vec::new(), Vec::new());
        while let Some(&first) = rest.split_off_first() {
            arguments.push(match first as u8 {
                VALUE => {
                    let size = (first >> u8::BITS) as usize;
                    let words = rest.split_off(..size.div_ceil(WORD))?;
                    // SAFETY: that many bytes lie within the words.
                    Passed::Bytes(unsafe { std::slice::from_raw_parts(words.as_ptr().cast(), size) })
                }
                BUFFER => Passed::Buffer {
                    bytes: self.lengths[arguments.len()],
                    element_size: halves(first)[1],
                    phase: (first >> u8::BITS) as u8,
                },
                NULL => Passed::Null,
                ITEM => {
                    let [argument, item] = halves(*rest.split_off_first()?);
                    let index = ArgumentIndex { argument: argument as usize, item: Some(item) };
                    items.push(Item { index, offset: halves(first)[1] as usize });
                    continue;
                }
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
            items: &items,
        }))
    }
}
