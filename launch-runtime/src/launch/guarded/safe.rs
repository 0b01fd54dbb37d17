//! What the host adds to the guard, so that a launch needs no `unsafe`. `docs/safety.md` has the whole argument.

use cudarc::driver::{CudaStream, DriverError, result};
use launch_core::__private::UnsafePart;
use smallvec::SmallVec;

use crate::args::erased::Arg;
use crate::args::structs::{Placed, placed};
use crate::error::failure::{Failure, Outcome, StreamFault};
use crate::launch::Attempt;
use crate::launch::route::Route;
use crate::launch::site::Site;

/// `CU_STREAM_PER_THREAD`, which is another stream on each thread.
const PER_THREAD: usize = 2;

/// Refuses what only an `unsafe` launch may have. It comes before the other checks, which call a foreign buffer's code
/// and read the values of attributes.
pub(in crate::launch) fn refuse_unsafe_parts(site: &Site<'_>) -> Outcome {
    let of_argument = |Placed { arg, index, .. }: Placed<'_>| match &arg.ty.buffer {
        _ if arg.is_confined() => None,
        Some(ty) if ty.is_foreign() => Some(UnsafePart::ForeignBuffer(index)),
        _ => Some(UnsafePart::InvalidBits(index)),
    };
    if site.extras.is_none() && !site.request.dependent && site.args.iter().all(Arg::is_confined) {
        return Ok(());
    }
    let of_attributes = site.extras().attributes.iter().filter_map(|attribute| UnsafePart::of_attribute(attribute.id));
    let parts = placed(site.args).filter_map(of_argument).chain(of_attributes);
    Ok(Failure::unless_legal(
        parts.chain(site.request.dependent.then_some(UnsafePart::Overlap)).map(UnsafePart::violation),
    )?)
}

/// A safe launch whose buffers may belong to other streams. Those streams allocate and free them.
pub(super) struct Crossing<'a> {
    route: Route<'a>,
    owners: SmallVec<[&'a CudaStream; 4]>,
}

impl<'a> Attempt<'a> {
    /// Checks the streams, and has the launch wait until its buffers are allocated. None of the program's code runs
    /// between this and the launch.
    pub(super) fn enter_safely(&self, route: Route<'a>) -> Outcome<Crossing<'a>> {
        let mut owners = SmallVec::<[&CudaStream; 4]>::new();
        let Some(stream) = route.stream else { return Ok(Crossing { route, owners }) };
        for buffer in self.site.args.iter().filter_map(Arg::buffer) {
            if buffer.stream != stream && !owners.contains(&buffer.stream) {
                owners.push(buffer.stream);
            }
        }
        for each in owners.iter().chain([&stream]) {
            if each.cu_stream().addr() == PER_THREAD {
                return Err(StreamFault::SafeOnPerThreadStream.into());
            } else if self.driver.is_capturing(each) {
                return Err(StreamFault::SafeInCapture.into());
            }
        }
        // Where cudarc tracks events, the launch waits for the write that filled the buffer, and so for its allocation.
        let context = stream.context();
        let is_tracked = |owner: &CudaStream| {
            std::sync::Arc::ptr_eq(owner.context(), context) && context.is_managing_stream_synchronization()
        };
        owners.iter().filter(|owner| !is_tracked(owner)).try_for_each(|owner| stream.join(owner))?;
        Ok(Crossing { route, owners })
    }
}

impl Crossing<'_> {
    /// Has each buffer's own stream wait for the kernel. cudarc frees a buffer on that stream, and may wait for nothing.
    pub(super) fn leave(self) -> Result<(), DriverError> {
        let (Some(stream), false) = (self.route.stream, self.owners.is_empty()) else { return Ok(()) };
        let joined =
            stream.record_event(None).and_then(|end| self.owners.iter().try_for_each(|owner| owner.wait(&end)));
        if joined.is_err() {
            // cudarc's own `synchronize` would return at once for an error that another thread has stored.
            // SAFETY: the stream is borrowed, and keeps its context alive.
            unsafe {
                result::ctx::set_current(stream.context().cu_ctx())?;
                result::stream::synchronize(stream.cu_stream())?;
            }
        }
        joined
    }
}
