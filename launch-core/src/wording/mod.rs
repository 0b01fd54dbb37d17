//! The one writer of a violation's words, for the compiler, `Display` and the command alike.

mod advice;
mod arguments;
mod shape;

use crate::Violation;
use crate::text::Text;
use crate::violation::Evidence;

pub(crate) const fn write(text: &mut Text, violation: &Violation) {
    let finding = &violation.finding;
    match &violation.evidence {
        Evidence::Shape(case) => {
            shape::state(text, finding, case);
            advice::explain(text, finding, case);
            advice::suggest(text, finding, case);
        }
        Evidence::Argument { index, given, parameter } => arguments::mismatch(text, *index, given, parameter),
        Evidence::None => arguments::totals(text, finding),
    }
}
