//! The keys of `launch!`.

/// What the value of a key is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    /// One to three axes.
    Size,
    /// A size, or `auto`.
    SizeOrAuto,
    /// One number, or a closure from the block to one.
    Bytes,
    /// cudarc's `LaunchConfig`.
    Config,
    /// Launch attributes of the driver.
    Attributes,
    /// A `bool`.
    Flag {
        /// What it counts as until it is known: the value that refuses less.
        unknown: bool,
    },
    /// A `bool` that decides in place of the kernel's module. It counts as `false` until it is known.
    Override,
    /// A `bool` that concerns no rule of the shape, and so is no part of a `Request`.
    Switch,
    /// A set of targets.
    Targets,
    /// A stream.
    Stream,
    /// A kernel's arguments.
    Arguments,
}

macro_rules! keys {
    ($($key:ident = $name:literal: $takes:expr, in_config: $in_config:literal;)+) => {
        /// A key of `launch!`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Key {
            $(#[doc = concat!("`", $name, "`.")] $key,)+
        }

        impl Key {
            /// Every key.
            pub const ALL: &[Self] = &[$(Self::$key),+];

            /// The key as it is written. That of a size or a flag is its field of a `Request` too.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$key => $name,)+
                }
            }

            /// What its value is.
            pub const fn takes(self) -> Takes {
                match self {
                    $(Self::$key => $takes,)+
                }
            }

            /// Whether `launch_config!` takes it too.
            pub const fn is_in_config(self) -> bool {
                match self {
                    $(Self::$key => $in_config,)+
                }
            }
        }
    };
}

keys! {
    Grid = "grid": Takes::SizeOrAuto, in_config: true;
    Elements = "elements": Takes::Size, in_config: true;
    Block = "block": Takes::SizeOrAuto, in_config: true;
    Shared = "shared": Takes::Bytes, in_config: true;
    Config = "config": Takes::Config, in_config: true;
    SkipEmpty = "skip_empty": Takes::Flag { unknown: true }, in_config: false;
    Target = "target": Takes::Targets, in_config: true;
    Stream = "stream": Takes::Stream, in_config: false;
    Args = "args": Takes::Arguments, in_config: false;
    Cluster = "cluster": Takes::Size, in_config: false;
    NonPortableCluster = "non_portable_cluster": Takes::Flag { unknown: true }, in_config: false;
    Cooperative = "cooperative": Takes::Flag { unknown: false }, in_config: false;
    Dependent = "dependent": Takes::Flag { unknown: false }, in_config: false;
    Attributes = "attributes": Takes::Attributes, in_config: false;
    Tune = "tune": Takes::Switch, in_config: false;
    Strict = "strict": Takes::Override, in_config: false;
    DryRun = "dry_run": Takes::Switch, in_config: false;
}

impl Key {
    /// The one that stands for the `CUlaunchAttributeID` `id`, if any.
    pub const fn of_attribute(id: u32) -> Option<Self> {
        match id {
            2 => Some(Self::Cooperative),
            4 => Some(Self::Cluster),
            6 => Some(Self::Dependent),
            17 => Some(Self::NonPortableCluster),
            _ => None,
        }
    }
}

/// The part of a call that a violation blames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// The key.
    pub key: Key,
    /// The axis or the argument within its value, unless the whole value is at fault.
    pub item: Option<usize>,
}
