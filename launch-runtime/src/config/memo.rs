//! Each thread's memo of shapes that passed, so that the usual `launch_config!` costs a look-up. It decides
//! nothing itself: a grid that passed vouches for each smaller one that is not empty, axis by axis.

use std::cell::RefCell;

use launch_core::__private::{Choice, Request, Rows, Shape, units_covering};
use launch_core::{Dim3, Targets};

const KEPT: usize = 16;

/// A request with a block and either `grid` or `elements`.
pub(super) struct Usual {
    keys: Keys,
    grid: Dim3,
}

/// All of it but its work.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Keys {
    block: Dim3,
    shared: u32,
    targets: Rows,
}

// Each has the largest grid that passed, and the last one added is first.
thread_local!(static PASSED: RefCell<[Option<Usual>; KEPT]> = const { RefCell::new([const { None }; KEPT]) });

impl Usual {
    /// Nothing is left to `..`, so that a new key does not compile until it is handled.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn of(request: &Request, targets: Option<&Targets>) -> Option<Self> {
        let Request {
            grid,
            elements,
            block: Choice::Sized(block),
            shared,
            cluster: None,
            skip_empty: false,
            non_portable_cluster: false,
            cooperative: false,
            dependent: false,
            strict: None,
        } = request
        else {
            return None;
        };
        let block = block.dim3()?;
        let covering = |elements: u64, threads: u32| match threads {
            0 => None,
            _ => u32::try_from(units_covering(elements, threads.into())).ok(),
        };
        let grid = match (grid, elements) {
            (Choice::Sized(grid), None) => grid.dim3()?,
            (Choice::Omitted, Some(elements)) if elements.is_known() => {
                let [x, y, z] = elements.axes();
                Dim3::new(covering(x, block.x)?, covering(y, block.y)?, covering(z, block.z)?)
            }
            _ => return None,
        };
        let shared = match shared {
            Some(bytes) => bytes.dim3()?.x,
            None => 0,
        };
        let keys = Keys { block, shared, targets: Rows::of_targets(targets) };
        (grid.x > 0 && grid.y > 0 && grid.z > 0).then_some(Self { keys, grid })
    }

    #[inline]
    pub(super) fn shape(&self) -> Shape {
        Shape { grid: self.grid, block: self.keys.block, shared: self.keys.shared }
    }

    /// Whether those that passed vouch for it.
    pub(super) fn has_passed(&self) -> bool {
        let Self { keys, grid } = self;
        let vouches = |Self { keys: ours, grid: most }: &Self| {
            ours == keys && grid.x <= most.x && grid.y <= most.y && grid.z <= most.z
        };
        PASSED.with_borrow(|all| all.iter().flatten().any(vouches))
    }

    /// Notes that it passed.
    pub(super) fn remember(self) {
        PASSED.with_borrow_mut(|all| match all.iter_mut().flatten().find(|passed| passed.keys == self.keys) {
            Some(Self { grid: most, .. }) => {
                *most = Dim3::new(most.x.max(self.grid.x), most.y.max(self.grid.y), most.z.max(self.grid.z));
            }
            None => {
                all.rotate_right(1);
                all[0] = Some(self);
            }
        });
    }
}
