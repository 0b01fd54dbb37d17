//! The keys of `launch!`.

/// The kind of value that a key takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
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
        /// The value to assume while the real one is unknown. It is the one that refuses fewer launches.
        unknown: bool,
    },
    /// A `bool` that overrides a setting of the kernel's module. It counts as `false` while it is unknown.
    Override,
    /// A `bool` that no rule of the shape depends on, so it is not part of a `Request`.
    Switch,
    /// A list of names of checks or rules.
    Names,
    /// A set of targets.
    Targets,
    /// A stream.
    Stream,
    /// A kernel's arguments.
    Arguments,
}

macro_rules! keys {
    ($($key:ident = $name:literal: $value_kind:expr, in_config: $in_config:literal;)+) => {
        /// A key of `launch!`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Key {
            $(#[doc = concat!("`", $name, "`.")] $key,)+
        }

        impl Key {
            /// Every key.
            pub const ALL: &[Self] = &[$(Self::$key),+];

            /// The key as it is written. For a size or a flag, this is also the name of its field in `Request`.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$key => $name,)+
                }
            }

            /// The kind of value that it takes.
            pub const fn value_kind(self) -> ValueKind {
                match self {
                    $(Self::$key => $value_kind,)+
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
    Grid = "grid": ValueKind::SizeOrAuto, in_config: true;
    Elements = "elements": ValueKind::Size, in_config: true;
    Block = "block": ValueKind::SizeOrAuto, in_config: true;
    Shared = "shared": ValueKind::Bytes, in_config: true;
    Config = "config": ValueKind::Config, in_config: true;
    SkipEmpty = "skip_empty": ValueKind::Flag { unknown: true }, in_config: false;
    Target = "target": ValueKind::Targets, in_config: true;
    Stream = "stream": ValueKind::Stream, in_config: false;
    Args = "args": ValueKind::Arguments, in_config: false;
    Cluster = "cluster": ValueKind::Size, in_config: false;
    NonPortableCluster = "non_portable_cluster": ValueKind::Flag { unknown: true }, in_config: false;
    Cooperative = "cooperative": ValueKind::Flag { unknown: false }, in_config: false;
    Dependent = "dependent": ValueKind::Flag { unknown: false }, in_config: false;
    Attributes = "attributes": ValueKind::Attributes, in_config: false;
    Tune = "tune": ValueKind::Switch, in_config: false;
    Strict = "strict": ValueKind::Override, in_config: false;
    DryRun = "dry_run": ValueKind::Switch, in_config: false;
    Sync = "sync": ValueKind::Switch, in_config: false;
    Checks = "checks": ValueKind::Names, in_config: false;
    Allow = "allow": ValueKind::Names, in_config: false;
}

impl Key {
    /// The key that sets the launch attribute with this `CUlaunchAttributeID`, if there is one.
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
