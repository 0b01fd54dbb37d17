//! The stretches of memory that an access may be held to.

use launch_core::__private::{ArgumentIndex, Origin};
use launch_ptx::ir::{Code, Operand, Space, Special, Storage, Variable, source_name};

use crate::error::NotGuardable;
use crate::kernel::Kernel;
use crate::options::{Mode, Options, Variables};

/// A safe kernel may load the address of a variable that it never names. This many of those are looked up.
const MOST_UNNAMED: usize = 64;

/// A position in [`Regions::all`]. The buffers come first, in their order.
pub(crate) type RegionId = usize;

#[derive(Clone, Debug)]
pub(crate) struct Region {
    pub(crate) start: Start,
    /// `Global`, `Shared`, `Local` or `Param`. A constant is read through its global address.
    pub(crate) space: Space,
    /// `None` if only the launch knows.
    pub(crate) bytes: Option<u64>,
    pub(crate) element_size: u32,
    pub(crate) is_writable: bool,
    /// The function on whose stack, or among whose parameters, it lies.
    pub(crate) owner: Option<usize>,
    /// What a message calls it.
    pub(crate) origin: Origin,
    pub(crate) name: Option<String>,
}

/// How the guarded kernel finds the start of a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Start {
    /// It reads the parameter of the buffer at this position.
    Buffer(usize),
    /// It declares the variable at this position of the code's.
    Declared(usize),
    /// It is this address, in the original module.
    Placed(u64),
    /// `%envreg1` and `%envreg2` give the words on which a cooperative grid syncs.
    Workspace,
    /// A special register gives the shared memory that the toolkit keeps for itself.
    Reserved,
}

pub(crate) struct Regions {
    pub(crate) all: Vec<Region>,
    /// For each of the code's variables.
    pub(crate) of_variable: Vec<RegionId>,
    /// For each function, the positions of the variables on its stack.
    pub(crate) on_stack: Vec<Vec<usize>>,
}

impl Regions {
    pub(crate) fn of(kernel: &Kernel<'_>, options: &Options<'_>) -> Result<Self, NotGuardable> {
        let code = &kernel.code;
        let mut regions =
            Self { all: Vec::new(), of_variable: Vec::new(), on_stack: vec![Vec::new(); code.functions.len()] };
        for (at, buffer) in options.buffers.iter().enumerate() {
            let (origin, is_writable) = (
                Origin::Buffer(ArgumentIndex { argument: buffer.field.parameter, item: buffer.item }),
                buffer.is_writable || options.mode == Mode::Checked,
            );
            regions.all.push(Region {
                origin,
                element_size: buffer.element_size,
                is_writable,
                ..Region::new(Start::Buffer(at), Space::Global)
            });
        }
        let mut dynamic = None;
        for (at, variable) in code.variables.iter().enumerate() {
            if let Storage::Stack(function) = variable.storage {
                regions.on_stack[function].push(at);
            }
            // All dynamic arrays start at one address.
            let next = regions.all.len();
            regions.of_variable.push(if variable.storage == Storage::DynamicShared {
                *dynamic.get_or_insert(next)
            } else {
                next
            });
            if regions.of_variable[at] == next {
                regions.all.push(Region::of_variable(kernel, options, at, variable)?);
            }
        }
        if options.mode == Mode::Safe {
            regions.add_unnamed(kernel, options);
        }
        Ok(regions)
    }

    /// Adds the memory that a kernel may reach with no name for it.
    fn add_unnamed(&mut self, kernel: &Kernel<'_>, options: &Options<'_>) {
        if reads_special(&kernel.code, Special::Workspace) {
            self.all.push(Region::new(Start::Workspace, Space::Global));
        }
        if reads_special(&kernel.code, Special::ReservedShared) {
            self.all.push(Region { origin: Origin::StaticShared, ..Region::new(Start::Reserved, Space::Shared) });
        }
        let Variables::Original(look_up) = options.variables else { return };
        let is_unnamed = |variable: &&Variable| {
            variable.storage == Storage::Module && kernel.code.variables.iter().all(|named| named.span != variable.span)
        };
        for variable in kernel.outline.variables().into_iter().filter(is_unnamed).take(MOST_UNNAMED) {
            let Some(placed) = look_up(&variable.name) else { continue };
            let region = Region::named(Start::Placed(placed.address), Space::Global, variable);
            self.all.push(Region { bytes: Some(placed.bytes), ..region });
        }
    }
}

pub(crate) fn reads_special(code: &Code, special: Special) -> bool {
    code.instructions.iter().any(|instruction| instruction.operands.contains(&Operand::Special(special)))
}

impl Region {
    fn new(start: Start, space: Space) -> Self {
        Self {
            start,
            space,
            bytes: None,
            element_size: 1,
            is_writable: true,
            owner: None,
            origin: Origin::Variable,
            name: None,
        }
    }

    fn named(start: Start, space: Space, variable: &Variable) -> Self {
        let (name, is_writable) = (Some(source_name(&variable.name).to_owned()), variable.space != Space::Const);
        Self { bytes: variable.bytes, name, is_writable, ..Self::new(start, space) }
    }

    fn of_variable(
        kernel: &Kernel<'_>,
        options: &Options<'_>,
        at: usize,
        variable: &Variable,
    ) -> Result<Self, NotGuardable> {
        let declared = |space| Self::named(Start::Declared(at), space, variable);
        Ok(match (variable.storage, options.variables) {
            (Storage::Argument(position), _) => {
                Self { owner: Some(0), is_writable: false, origin: Origin::Value(position), ..declared(Space::Param) }
            }
            // A function that takes the address of its parameter gets a local one.
            (Storage::Stack(function), _) => {
                Self { owner: Some(function), origin: Origin::Stack, ..declared(Space::Local) }
            }
            (Storage::Shared, _) => Self { origin: Origin::StaticShared, ..declared(Space::Shared) },
            (Storage::DynamicShared, _) => {
                Self { origin: Origin::DynamicShared, bytes: None, ..declared(Space::Shared) }
            }
            (Storage::Module, Variables::Original(look_up)) if let Some(placed) = look_up(&variable.name) => Self {
                bytes: Some(placed.bytes),
                ..Self::named(Start::Placed(placed.address), Space::Global, variable)
            },
            (_, Variables::Own) => declared(Space::Global),
            // A copy is as good as the original while nobody writes either. The plan refuses a kernel that does.
            _ if variable.initial_bytes(kernel.text).is_some() => {
                Self { is_writable: false, ..declared(Space::Global) }
            }
            _ => return Err(NotGuardable::Variable(variable.name.clone())),
        })
    }

    /// Whether an access in `space` can reach it.
    pub(crate) fn is_in(&self, space: Space) -> bool {
        space == self.space || space == Space::Generic
    }

    /// Whether an aligned word of this `size` can lie partly inside it.
    pub(crate) fn is_ragged(&self, size: u32) -> bool {
        match self.bytes {
            Some(bytes) => !bytes.is_multiple_of(size.into()),
            None => !self.element_size.is_multiple_of(size),
        }
    }
}

/// The state space in which the guarded kernel makes an access that the original makes in `space`.
pub(crate) fn guarded_space(space: Space) -> Space {
    match space {
        Space::Const => Space::Global,
        // It is checked only if its address came from an array of the same block.
        Space::Cluster => Space::Shared,
        _ => space,
    }
}

/// The bits of an address in `space` that the GPU looks at.
pub(crate) fn address_bits(space: Space) -> u8 {
    if matches!(space, Space::Generic | Space::Global) { 64 } else { 32 }
}
