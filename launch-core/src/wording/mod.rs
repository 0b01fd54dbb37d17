//! The messages of all violations. The compiler, `Display` and `launch-check` all print the same text.

pub(crate) mod access;
mod advice;
pub(crate) mod arguments;
mod fix;
pub(crate) mod line;
pub(crate) mod obstacle;
pub(crate) mod safe;
mod shape;
pub(crate) mod strict;
pub(crate) mod text;
pub(crate) mod threads;

use self::text::Text;
use crate::check::case::Case;
use crate::check::rule::Finding;
use crate::model::key::Key;

/// Writes the message for a rule of the shape: what is wrong, why the limit applies, and a fix.
pub(crate) const fn shape(text: &mut Text, finding: &Finding, case: &Case) {
    if strict::shape(text, finding, case) {
        return;
    }
    shape::first_line(text, finding, case);
    advice::explain(text, finding, case);
    advice::suggest(text, finding, case);
}

pub(crate) const fn attribute(text: &mut Text, finding: &Finding, key: Key) {
    text.str("`attributes` has the attribute ").wide(finding.value.magnitude()).str(", but that has a key of its own");
    text.help().str("remove it, and write `").str(key.name());
    text.str(if matches!(key, Key::Cluster) { " = (x, y, z)`" } else { " = true`" });
}
