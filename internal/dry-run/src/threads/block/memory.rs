//! Takes each access of a thread to the memory that its address lies in.

use launch_core::__private::Origin;
use launch_ptx::ir::{Class, Space, Type};

use super::Block;
use super::buffers::Stored;
use super::follow::{Accumulation, Thread};
use super::shared::{Actor, Read, Span, Write};
use super::traced::Traced;
use crate::launch::Content;
use crate::program::origins::Regions;
use crate::program::step::{Place, UpdateKind};
use crate::report::Gap;
use crate::thread::machine::Region;
use crate::value::integer::{number, signed};
use crate::value::known::Kind;

/// The memory that an address lies in. A span is `None` if the address in there is not known.
enum Target {
    Parameter(usize, Option<Span>),
    Stack(u32, Option<Span>),
    Shared(Regions, Option<Span>),
    Buffer(Option<Span>),
    /// A `__device__` or `__constant__` variable, or memory behind a raw address.
    OtherGlobal,
    Unknown,
}

impl Block<'_> {
    #[inline(always)]
    fn target(&self, thread: &Thread, place: &Place, size: Option<u32>) -> Target {
        let (pointer, program) = (&thread.values[place.base as usize], &self.kernel.program);
        if !pointer.points() || place.space == Space::Cluster {
            return match place.space {
                Space::Global | Space::Const => Target::OtherGlobal,
                Space::Shared | Space::Cluster => Target::Shared(self.kernel.shared_at(place), None),
                _ => Target::Unknown,
            };
        }
        let (region, offset) = (pointer.region, (pointer.bits as i64).wrapping_add(place.offset));
        let span = |offset: i64, bytes: u64| {
            let is_inside = |size: &u32| u64::try_from(offset).is_ok_and(|start| start + u64::from(*size) <= bytes);
            size.filter(|size| pointer.kind == Kind::Pointer && is_inside(size)).map(|size| Span {
                region,
                offset,
                size,
            })
        };
        let in_variable = || span(offset, program.variables[region as usize].bytes.unwrap_or(0).min(u32::MAX.into()));
        match self.regions[region as usize] {
            Region::Parameter(position) => Target::Parameter(position, in_variable()),
            Region::Stack(_) => Target::Stack(region, in_variable()),
            Region::Checked(memory) => match memory.origin {
                Origin::Buffer(_) => Target::Buffer(span(offset, memory.bytes)),
                Origin::Null(_) => Target::OtherGlobal,
                // An address past one array may lie in another.
                _ => match span(signed(offset as u64, 32), memory.bytes) {
                    None if pointer.kind == Kind::Pointer && size.is_some() => Target::Shared(Regions::ALL, None),
                    span => Target::Shared(Regions::of(program, region as usize), span),
                },
            },
            Region::Unchecked => Target::OtherGlobal,
        }
    }

    /// What the load at the step `at` gives.
    pub(super) fn load(&mut self, thread: &Thread, at: usize, place: &Place, ty: Type, is_certain: bool) -> Traced {
        let size = ty.bits / 8;
        let value = match self.target(thread, place, Some(size.into())) {
            Target::Parameter(position, Some(span)) => self.parameter(position, span),
            Target::Stack(variable, Some(span)) => thread.stack.read(variable, span.offset as u32, size),
            Target::Shared(_, Some(span)) => {
                self.fuel -= 1;
                let reader = Actor { rank: thread.rank, step: at as u32 };
                let kind = match (is_certain, self.kernel.note(at).is_ordered) {
                    (false, _) => Read::Uncertain,
                    (_, true) => Read::Ordered,
                    _ => Read::Plain { follows_choice: thread.chose_in == Some(self.shared.phase) },
                };
                return self.shared.read(span, reader, kind);
            }
            Target::Buffer(_) | Target::OtherGlobal if !self.kernel.note(at).is_ordered => {
                return loaded(thread, place);
            }
            _ => Traced::UNTRACED,
        };
        match value.kind {
            Kind::Number => Traced { bits: number(value.bits, ty) as u64, ..value },
            Kind::Pointer => Traced { bits: number(value.bits, Type { class: Class::Signed, ..ty }) as u64, ..value },
            _ => value,
        }
    }

    fn parameter(&self, position: usize, span: Span) -> Traced {
        let bytes = span.offset as usize..span.offset as usize + span.size as usize;
        let is_kept = self.kernel.filters.get(position).is_some_and(|filter| filter.keeps(bytes.clone()));
        match self.launch.read(position, bytes.clone()) {
            Content::Number(bits) if is_kept => Traced::number(bits),
            Content::Pointer(buffer) if is_kept => Traced::start_of(self.kernel.program.variables.len() + buffer),
            _ => Traced::uniform((position as u64 + 1) << 32 | bytes.start as u64),
        }
    }

    /// Makes the store at the step `at`. `guard` is its guard, if that is unknown.
    pub(super) fn store(
        &mut self,
        thread: &mut Thread,
        at: usize,
        place: &Place,
        size: Option<u8>,
        value: Traced,
        guard: Option<&Traced>,
    ) {
        let (actor, is_ordered) = (Actor { rank: thread.rank, step: at as u32 }, self.kernel.note(at).is_ordered);
        let condition = match (guard, thread.condition) {
            (Some(guard), Some(outer)) if outer.taint == 0 => Some(guard.untainted()),
            (guard, outer) => guard.copied().or(outer),
        };
        let (is_plain, value) = (condition.is_none() && !is_ordered, value.within(8 * size.unwrap_or(8)));
        self.fuel -= 2;
        match self.target(thread, place, size.map(u32::from)) {
            Target::Stack(variable, Some(Span { offset, size, .. })) => {
                // A pointer of 32 bits is whole only if it points to a variable.
                let is_whole = !value.points()
                    || size == 8
                    || (size == 4 && (value.region as usize) < self.kernel.program.variables.len());
                thread.stack.write(
                    variable,
                    offset as u32,
                    size as u8,
                    if guard.is_none() && is_whole { value } else { Traced::UNTRACED },
                );
            }
            Target::Shared(_, Some(span)) => {
                let kind = match condition {
                    _ if is_plain => Write::Plain,
                    Some(condition) if condition.is_data() && !is_ordered => Write::Chosen,
                    _ => Write::Excused,
                };
                if kind == Write::Chosen {
                    thread.chose_in = Some(self.shared.phase);
                }
                self.shared.write(span, actor, value, kind, condition.as_ref());
            }
            Target::Buffer(span) => {
                // Such a copy may be padding, which only the thread's other stores show.
                if !(value.is_copy_of_unwritten() && is_plain && span.is_some()) {
                    self.note_use(value.taint, condition.is_none());
                }
                self.note_use(thread.values[place.base as usize].taint, false);
                if let Some(span) = span.filter(|_| is_plain) {
                    let Accumulation { before, after, change } = thread.accumulation;
                    let is_update =
                        value.is_data() && after == value.bits && before.contains(&loaded(thread, place).bits);
                    let (block, phase, moment) =
                        (self.index, self.shared.phase, thread.meetings ^ thread.stores.len() as u64);
                    thread.stores.push(Stored {
                        span,
                        block,
                        actor,
                        phase,
                        moment,
                        value,
                        change: is_update.then_some(change),
                    });
                    self.fuel -= 8;
                } else if span.is_none() {
                    self.note_gap(&Gap::Address);
                }
                thread.stored_regions |= 1 << (thread.values[place.base as usize].region % 64);
            }
            target => self.write_somewhere(thread, place, &target, &value, condition.is_none()),
        }
    }

    /// Makes an atomic, or another write that is no plain store. `guard` is its guard, if that is unknown.
    pub(super) fn update(
        &mut self,
        thread: &mut Thread,
        place: &Place,
        size: Option<u32>,
        value: Traced,
        kind: UpdateKind,
        guard: Option<&Traced>,
    ) {
        let condition = guard.copied().or(thread.condition);
        let is_certain = condition.is_none();
        let actor = Actor { rank: thread.rank, step: thread.from as u32 };
        self.fuel -= 2;
        match (self.target(thread, place, size), kind) {
            (Target::Shared(_, Some(span)), UpdateKind::Add) if is_certain => {
                self.shared.write(span, actor, value, Write::Add, None)
            }
            (Target::Shared(_, Some(span)), UpdateKind::Add) if condition.is_some_and(|own| own.is_data()) => {
                self.shared.write(span, actor, value, Write::ChosenAdd, None)
            }
            (Target::Shared(regions, _), UpdateKind::Add) => self.shared.add_anywhere(regions),
            (Target::Shared(_, Some(span)), UpdateKind::Other) => {
                self.fuel -= i64::from(span.size / 4);
                self.shared.write(span, actor, Traced::UNTRACED, Write::Excused, None);
            }
            (target, _) => self.write_somewhere(thread, place, &target, &value, is_certain),
        }
    }

    /// Notes a write whose place in `target` is not followed.
    fn write_somewhere(
        &mut self,
        thread: &mut Thread,
        place: &Place,
        target: &Target,
        value: &Traced,
        is_certain: bool,
    ) {
        let warp = Actor { rank: thread.rank, step: 0 }.warp();
        match *target {
            Target::Stack(variable, _) => thread.stack.forget(variable),
            Target::Buffer(_) | Target::OtherGlobal => self.note_use(value.taint, is_certain),
            Target::Shared(regions, _) => {
                self.shared.blur(regions, warp);
                self.note_gap(&Gap::Address);
            }
            Target::Parameter(..) | Target::Unknown => {
                self.shared.blur(self.kernel.shared_at(place), warp);
                thread.stack.clear();
                self.note_gap(&Gap::Address);
            }
        }
    }
}

/// What `thread` loads from `place` in global memory.
#[inline(always)]
fn loaded(thread: &Thread, place: &Place) -> Traced {
    let mut address = thread.values[place.base as usize];
    address.bits = address.bits.wrapping_add(place.offset as u64);
    // What a thread has stored itself is not data of the buffer's own.
    let may_be_own = address.points() && thread.stored_regions >> (address.region % 64) & 1 == 1;
    if may_be_own { Traced::loaded_from(&address).through_shared() } else { Traced::loaded_from(&address) }
}
