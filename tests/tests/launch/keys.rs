//! Launches whose keys are chosen at run time.

/// `launch!` with those of the keys that `$keys` has.
macro_rules! launch_with {
    ($kernel:expr, $keys:ident) => {
        match $keys.grid {
            None => launch_with!(@block $kernel, $keys,),
            Some(Written::Auto) => launch_with!(@block $kernel, $keys, grid = auto,),
            Some(Written::Sized(grid)) => launch_with!(@block $kernel, $keys, grid = grid,),
        }
    };
    (@block $kernel:expr, $keys:ident, $($given:tt)*) => {
        match ($keys.block, $keys.cluster) {
            (Written::Auto, None) => launch_with!(@elements $kernel, $keys, [block = auto,] $($given)*),
            (Written::Auto, Some(size)) => launch_with!(@elements $kernel, $keys, [block = auto, cluster = size,] $($given)*),
            (Written::Sized(block), None) => launch_with!(@elements $kernel, $keys, [block = block,] $($given)*),
            (Written::Sized(block), Some(size)) => {
                launch_with!(@elements $kernel, $keys, [block = block, cluster = size,] $($given)*)
            }
        }
    };
    (@elements $kernel:expr, $keys:ident, [$($rest:tt)*]) => {
        launch_with!(@all $kernel, $keys, $($rest)* elements = $keys.elements.unwrap(),)
    };
    (@elements $kernel:expr, $keys:ident, [$($rest:tt)*] $($grid:tt)+) => {
        match $keys.elements {
            Some(elements) => launch_with!(@all $kernel, $keys, $($rest)* $($grid)+ elements = elements,),
            None => launch_with!(@all $kernel, $keys, $($rest)* $($grid)+),
        }
    };
    (@all $kernel:expr, $keys:ident, $($given:tt)*) => {
        unsafe {
            launch!($kernel, $($given)* shared = $keys.shared, cooperative = $keys.cooperative,
                non_portable_cluster = $keys.non_portable_cluster)
        }
    };
}

pub(crate) use launch_with;
