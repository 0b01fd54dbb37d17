//! The one writer of a violation's words, for the compiler, `Display` and the command alike.

pub(crate) mod access;
mod advice;
pub(crate) mod arguments;
mod fix;
pub(crate) mod line;
mod shape;
pub(crate) mod strict;
pub(crate) mod text;

use self::text::Text;
use crate::check::case::Case;
use crate::check::rule::Finding;
use crate::model::key::Key;

pub(crate) const fn shape(text: &mut Text, finding: &Finding, case: &Case) {
    if strict::shape(text, finding, case) {
        return;
    }
    shape::state(text, finding, case);
    advice::explain(text, finding, case);
    advice::suggest(text, finding, case);
}

pub(crate) const fn attribute(text: &mut Text, finding: &Finding, key: Key) {
    text.str("`attributes` has the attribute ").wide(finding.value.magnitude()).str(", but that has a key of its own");
    text.help().str("remove it, and write `").str(key.name());
    text.str(if matches!(key, Key::Cluster) { " = (x, y, z)`" } else { " = true`" });
}
