//! Messages of the strict checks. Each says what to write, and how to exempt a launch that means it.

use super::text::Text;
use crate::check::arguments::Mismatch;
use crate::check::case::Case;
use crate::check::rule::{Finding, Rule};
use crate::model::argument::{Passing, Type};
use crate::model::key::Key;
use crate::model::plan::Plan;
use crate::model::primitive::Primitive;
use crate::model::request::Choice;
use crate::model::signature::{Access, Role};
use crate::size::extent::Extent;
use crate::size::number::saturate;
use crate::size::shape::Axis;

pub(crate) const fn offer_exemption(text: &mut Text, rule: Rule) {
    text.help().str("if this launch means it, add `allow = [").str(rule.name()).str("]`");
}

/// Writes the message for `mismatch` if it comes from a strict check, and returns whether it did.
pub(super) const fn argument(text: &mut Text, rule: Rule, mismatch: &Mismatch) -> bool {
    match (rule, mismatch.given.passing, mismatch.role) {
        (Rule::WrittenBorrow, ..) => {
            text.str("a `&` buffer, but the kernel writes through that parameter");
            if let Some(other) = mismatch.swapped_with {
                text.help().str("argument ").num(other as u64 + 1);
                text.str(" is a `&mut` buffer that the kernel only reads, so the two look swapped");
            }
            text.help().str(if mismatch.swapped_with.is_some() { "if their order is right, " } else { "" });
            text.str("pass it as `&mut`, so that other streams and the host wait for the result");
            if mismatch.is_safe {
                text.help()
                    .str("a safe launch cannot write there; if this one never does, add `allow = [written_borrow]`");
                return true;
            }
        }
        (Rule::ElementType, Passing::Buffer { element: Type::Primitive(held), .. }, Role::Pointer(_, Some(taken))) => {
            computes_on(text.str("a buffer of `").str(held.name()).str("`"), taken.primitive);
            rust_types(text.help().str("pass a buffer of "), taken.primitive);
            text.str(", or use a kernel for `").str(held.name()).str("`");
        }
        (Rule::PointerExpected, Passing::Value(given), Role::Pointer(access, _)) => {
            match given {
                Type::Primitive(given) => text.str("of type `").str(given.name()).str("`"),
                _ => text.str("an array on the host"),
            };
            text.str(", but the kernel dereferences that parameter").help();
            text.str(if matches!(given, Type::Array) { "copy it to the device, and pass " } else { "pass " });
            text.str(if matches!(access, Access::Written) { "`&mut buffer`" } else { "`&buffer`" });
            text.str("; a raw address is a `u64`");
        }
        (Rule::ArgumentType, given, Role::Value(taken)) if !mismatch.is_shown_by_declaration() => {
            match given {
                Passing::Value(Type::Primitive(given)) => text.str("of type `").str(given.name()).str("`"),
                _ => text.str("a pointer"),
            };
            computes_on(text, taken);
            rust_types(text.help().str("pass a value of type "), taken);
        }
        _ => return false,
    }
    offer_exemption(text, rule);
    true
}

const fn computes_on(text: &mut Text, taken: Primitive) {
    text.str(", but the kernel computes on ");
    match taken.is_float() {
        true => text.str("`").str(taken.name()).str("`"),
        false => text.str("integers of ").count(taken.size() as u128, "byte"),
    };
    text.str(" there");
}

/// Writes the Rust types that match `taken`, such as "`i32` or `u32`".
const fn rust_types(text: &mut Text, taken: Primitive) {
    let bits = taken.size() as u64 * 8;
    match taken {
        Primitive::F16 | Primitive::Bf16 => text.str("`half::").str(taken.name()).str("`"),
        _ if taken.is_float() => text.str("`").str(taken.name()).str("`"),
        _ => text.str("`i").num(bits).str("` or `u").num(bits).str("`"),
    };
}

/// Writes the message for `finding` if it comes from a strict check, and returns whether it did.
pub(super) const fn shape(text: &mut Text, finding: &Finding, case: &Case) -> bool {
    match (finding.rule, finding.axis) {
        (Rule::UnusedAxis, Some(axis)) => unused_axis(text, finding, axis, case, &case.plan()),
        (Rule::MissingShared, _) => {
            missing_shared(text, None);
            return true;
        }
        (Rule::MissingWait, _) => {
            text.str("the launch is dependent, but the kernel never waits for the one before it");
            text.help().str("remove `dependent`, or call `cudaGridDependencySynchronize()` (`griddepcontrol.wait`) ");
            text.str("in the kernel before it touches what that one uses");
        }
        _ => return false,
    }
    offer_exemption(text, finding.rule);
    true
}

/// `needed` is the size that a dry run of the launch found, if there was one.
pub(crate) const fn missing_shared(text: &mut Text, needed: Option<u128>) {
    text.str("the launch has no `shared`, but the kernel uses dynamic shared memory").help();
    let Some(needed) = needed else {
        text.str("add `shared = BYTES` for its `extern __shared__` array, or `shared = 0` if that goes unused");
        return offer_exemption(text, Rule::MissingShared);
    };
    // No exemption is offered, since the launch would overrun the array.
    text.str("this launch needs at least shared = ").wide(needed).str(" for its `extern __shared__` array");
}

const fn unused_axis(text: &mut Text, finding: &Finding, axis: Axis, case: &Case, plan: &Plan) {
    let Some(launch_usage) = case.kernel.launch_usage else { return };
    let (size, noun, index, positions) = match finding.key {
        Key::Block => (&plan.block, "thread", "threadIdx.", launch_usage.block.positions),
        _ => (&plan.grid, "block", "blockIdx.", launch_usage.grid.positions),
    };
    super::shape::key_with_size(text, finding.key, case, plan).str(" has ").count(finding.value.magnitude(), noun);
    text.str(" on ").str(axis.name()).str(", but the kernel never reads `").str(index).str(axis.name());
    text.str("`, so they all do the same work").help();

    let positions = if positions == 0 { launch_usage.block.positions | launch_usage.grid.positions } else { positions };
    let is_written = matches!((finding.key, &case.request), (Key::Block, request) if matches!(request.block, Choice::Sized(_)))
        || matches!(finding.key, Key::Grid) && matches!(case.request.grid, Choice::Sized(_));
    let (key, size) = match &case.request.elements {
        Some(elements) if !is_written => (Key::Elements, elements),
        _ => (finding.key, size),
    };
    // Suggest moving the whole size to the one axis that the kernel reads, if that is legal.
    let mut flat = Extent::ONE;
    flat.axes[positions.trailing_zeros() as usize % 3] = saturate(size.volume());
    let mut moved = *case;
    (moved.kernel.launch_usage, moved.chosen.grid) = (None, None);
    moved.request = match key {
        Key::Block => case.request.block(flat),
        Key::Grid => case.request.grid(flat),
        _ => case.request.elements(flat),
    };
    if positions.is_power_of_two() && size.is_known() && moved.is_legal() {
        text.str(key.name()).str(" = ").size(&flat).str(" has as many on the axis that it reads");
    } else {
        text.str("give `").str(key.name()).str("` 1 on ").str(axis.name());
        text.str(", and put the work on an axis that the kernel reads");
    }
}
