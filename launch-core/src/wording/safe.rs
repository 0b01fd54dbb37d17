//! Messages about what a safe launch may not have.

use super::text::Text;
use crate::check::safe::UnsafePart;

pub(crate) const fn describe(text: &mut Text, part: UnsafePart) {
    match part {
        UnsafePart::InvalidBits(position) => {
            text.argument(position).str(" is a `&mut` buffer of something other than numbers, ");
            text.str("so the kernel could write bits that are no value of that type");
            text.help().str("if the type is `bytemuck::Pod`, pass `ArgRef::write_pod(..)`; for `bool`, use `u8`");
        }
        UnsafePart::ForeignBuffer(position) => {
            text.argument(position).str(" is a `DevicePtr` that is not cudarc's, ");
            text.str("and a safe launch cannot trust its address and its length");
            text.help().str("pass the `CudaSlice` or the view that it holds");
        }
        UnsafePart::RawAttribute(id) => {
            text.str("`attributes` has the attribute ").num(id as u64).str(", but a safe launch takes only a priority");
            text.help().str("remove it");
        }
        UnsafePart::Overlap => {
            text.str("a safe launch cannot be `dependent`, since it could then run while a buffer is freed");
            text.help().str("remove `dependent`");
        }
    }
    text.help().str("or write `unsafe { launch!(kernel.function(), checks = [guard], ..) }`");
}
