//! How the report and the chart show things.

use clap::builder::styling::{AnsiColor, Style};
use launch_core::__private::Extent;

pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const HEADING: Style = Style::new().bold();

/// Formats a size as the flags take it, such as `32x8`.
pub(crate) fn size(size: &Extent) -> String {
    let axes = size.axes();
    let rank = axes.iter().rposition(|&axis| axis != 1).map_or(1, |last| last + 1);
    axes[..rank].iter().map(u64::to_string).collect::<Vec<_>>().join("x")
}
