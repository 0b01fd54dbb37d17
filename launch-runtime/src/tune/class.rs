//! Launches that are alike enough to share a block.

use std::fmt;

use launch_core::__private::{Allowed, Choice, Extent, Request};

use crate::launch::site::Site;

/// The keys that may change which block is best. Each number is rounded up to a power of two.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct SizeClass {
    elements: Option<Powers>,
    grid: Option<Given<Powers>>,
    shared: Option<Given<Powers>>,
    cluster: Option<[u64; 3]>,
    cooperative: bool,
    /// A guarded kernel is other code, with other registers.
    is_guarded: bool,
    /// A block that one launch allows may be a misfit for another. The file need not say this, since a stored block is
    /// judged again.
    allowed: Allowed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Given<T> {
    /// `auto`, or a closure.
    Open,
    Fixed(T),
}

/// The exponent for each axis.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Powers([u8; 3]);

impl Powers {
    /// `None` for a size that launches nothing.
    fn of(size: &Extent) -> Option<Self> {
        let power = |axis: u64| Some((u64::BITS - axis.checked_sub(1)?.leading_zeros()) as u8);
        let [x, y, z] = size.axes();
        Some(Self([power(x)?, power(y)?, power(z)?])).filter(|_| size.is_known())
    }

    fn axes(self) -> [u128; 3] {
        self.0.map(|power| 1 << power)
    }
}

impl SizeClass {
    /// `None` for a launch that is empty, or has no sizes to go by.
    pub(super) fn of(site: &Site<'_>, is_guarded: bool) -> Option<Self> {
        let Request { grid, elements, shared, cluster, cooperative, .. } = &site.request;
        Some(Self {
            elements: match elements {
                Some(elements) => Some(Powers::of(elements)?),
                None => None,
            },
            grid: match grid {
                Choice::Omitted => None,
                Choice::Auto => Some(Given::Open),
                Choice::Sized(grid) => Some(Given::Fixed(Powers::of(grid)?)),
            },
            shared: site
                .extras()
                .shared
                .map(|_| Given::Open)
                .or_else(|| Powers::of(shared.as_ref()?).map(Given::Fixed)),
            cluster: cluster.map(|cluster| cluster.axes()),
            cooperative: *cooperative,
            is_guarded,
            allowed: site.request.checks.allowed(),
        })
    }

    /// Whether `block` is within the elements on each axis. With no `elements`, a block must be one row.
    pub(super) fn admits(&self, block: &Extent) -> bool {
        let most = self.elements.map_or([u128::MAX, 1, 1], Powers::axes);
        block.axes().into_iter().zip(most).all(|(axis, most)| u128::from(axis) <= most)
    }
}

/// The tuning file stores this text, so it must never change.
impl fmt::Display for SizeClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let up_to =
            |key: &str, powers: Powers| format!("{key} up to {}", powers.axes().map(|axis| axis.to_string()).join("x"));
        let parts = [
            self.elements.map(|elements| up_to("elements", elements)),
            self.grid.map(|grid| if let Given::Fixed(grid) = grid { up_to("grid", grid) } else { "grid auto".into() }),
            self.shared.map(|shared| match shared {
                Given::Fixed(bytes) => format!("shared up to {}", bytes.axes()[0]),
                Given::Open => "shared by block".into(),
            }),
            self.cluster.map(|[x, y, z]| format!("cluster {x}x{y}x{z}")),
            self.cooperative.then(|| "cooperative".into()),
            self.is_guarded.then(|| "guarded".into()),
        ];
        f.write_str(&Vec::from_iter(parts.into_iter().flatten()).join(", "))
    }
}
