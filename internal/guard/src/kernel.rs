//! A kernel's IR, with the text that it was decoded from.

use launch_analysis::Signature;
use launch_analysis::provenance::Field;
use launch_core::__private::{Access, Role};
use launch_ptx::ir::{Instruction, Variable};
use launch_ptx::{Code, Outline, text_start};

use crate::error::NotGuardable;
use crate::options::Buffer;

/// A kernel that may be guarded.
pub struct Kernel<'a> {
    pub(crate) text: &'a [u8],
    pub(crate) outline: &'a Outline,
    pub(crate) code: Code,
    /// The instructions that [`flattened`](crate::plan::arms::flattened) gave a predicate, and whose results only the
    /// rest of their arm reads. Nothing needs what those registers held before. The positions are in order.
    pub(crate) private_writes: Vec<usize>,
}

impl<'a> Kernel<'a> {
    /// The kernel called `name` in the PTX in `bytes`, whose `outline` this is.
    pub fn decode(bytes: &'a [u8], outline: &'a Outline, name: &str) -> Result<Self, NotGuardable> {
        let code = outline.decode(bytes, name).map_err(|error| NotGuardable::Undecoded(error.to_string()))?;
        Ok(Self { text: &bytes[text_start(bytes)..], outline, code, private_writes: Vec::new() })
    }

    /// The buffers of a launch that is not at hand: each parameter of 64 bits that `signature` does not show to be a
    /// number, and each field of a struct that it shows to be a pointer.
    pub fn likely_buffers(&self, signature: &Signature) -> Vec<Buffer> {
        let mut buffers = Vec::new();
        for (parameter, variable) in self.parameters().enumerate().filter(|(_, own)| !own.is_float) {
            let is_scalar = variable.bytes == Some(8) && variable.element_size == 8;
            for offset in (0..variable.bytes.unwrap_or(0).min(1 << 15) as u32 / 8).map(|word| 8 * word) {
                let field = Field { parameter, offset };
                let (access, element) = match signature.role_at(field) {
                    Role::Pointer(access, element) => (access, element),
                    Role::Unknown if is_scalar => (Access::Uncertain, None),
                    _ => continue,
                };
                let element_size = element.map_or(1, |element| element.primitive.size() as u32);
                buffers.push(Buffer { field, item: None, element_size, is_writable: access != Access::Read });
            }
        }
        buffers
    }

    /// The kernel's parameters. One that cannot be decoded is left out, and makes the kernel not guardable.
    pub(crate) fn parameters(&self) -> impl Iterator<Item = &Variable> {
        self.code.functions[0].parameters.iter().filter_map(|operand| Some(&self.code.variables[operand.variable()?]))
    }

    /// Checks that the guarded kernel can read the address of each buffer from its parameter.
    pub(crate) fn check_buffers(&self, buffers: &[Buffer]) -> Result<(), NotGuardable> {
        let parameters = Vec::from_iter(self.parameters());
        let fits = |Field { parameter, offset }: Field| {
            parameters.get(parameter).is_some_and(|own| {
                own.bytes >= Some(u64::from(offset) + 8) && own.alignment.max(own.element_size) >= 8 && offset % 8 == 0
            })
        };
        let misfit = buffers.iter().find(|buffer| !fits(buffer.field));
        misfit.map_or(Ok(()), |buffer| Err(NotGuardable::NoAddress(buffer.field.parameter)))
    }

    pub(crate) fn mnemonic(&self, instruction: &Instruction) -> &str {
        &self.code.mnemonics[instruction.mnemonic]
    }

    /// Whether `instruction` has this name or this modifier.
    pub(crate) fn has_word(&self, instruction: &Instruction, word: &str) -> bool {
        self.mnemonic(instruction).split('.').any(|own| own == word)
    }

    /// Whether it was compiled with `-G`. The assembler then neither drops nor narrows a load.
    pub(crate) fn is_debug(&self) -> bool {
        self.outline.header().iter().any(|span| span.of(self.text).windows(5).any(|word| word == b"debug"))
    }
}
