//! The types of numbers that a kernel and a Rust program have in common.

/// How the bits of a [`Primitive`] are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// `bool`.
    Bool,
    /// An integer with no sign.
    Unsigned,
    /// An integer with a sign.
    Signed,
    /// A floating-point number.
    Float,
}

macro_rules! primitives {
    ($($primitive:ident = $name:literal: $size:literal, $encoding:ident;)+) => {
        /// A number's type.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Primitive {
            $(#[doc = concat!("`", $name, "`.")] $primitive,)+
        }

        impl Primitive {
            /// Every primitive. `bf16` comes before `f16`, so that a search by suffix finds the longer name first.
            pub const ALL: &[Self] = &[$(Self::$primitive),+];

            /// The primitive with this name in Rust. `f16` and `bf16` may have their path in the crate `half`.
            #[inline]
            #[expect(non_upper_case_globals, reason = "each is named for its variant")]
            pub fn named(name: &str) -> Option<Self> {
                // Patterns of bytes take no call of `memcmp`, so each launch can afford this in a debug build too.
                $(const $primitive: &[u8] = $name.as_bytes();)+
                match name.as_bytes() {
                    $($primitive => Some(Self::$primitive),)+
                    b"half::f16" | b"half::binary16::f16" => Some(Self::F16),
                    b"half::bf16" | b"half::bfloat::bf16" => Some(Self::Bf16),
                    _ => None,
                }
            }

            /// Its name in Rust.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$primitive => $name,)+
                }
            }

            /// Its size in bytes.
            pub const fn size(self) -> usize {
                match self {
                    $(Self::$primitive => $size,)+
                }
            }

            /// How its bits are read.
            pub const fn encoding(self) -> Encoding {
                match self {
                    $(Self::$primitive => Encoding::$encoding,)+
                }
            }
        }
    };
}

primitives! {
    Bool = "bool": 1, Bool;
    U8 = "u8": 1, Unsigned;
    U16 = "u16": 2, Unsigned;
    U32 = "u32": 4, Unsigned;
    U64 = "u64": 8, Unsigned;
    U128 = "u128": 16, Unsigned;
    Usize = "usize": 8, Unsigned;
    I8 = "i8": 1, Signed;
    I16 = "i16": 2, Signed;
    I32 = "i32": 4, Signed;
    I64 = "i64": 8, Signed;
    I128 = "i128": 16, Signed;
    Isize = "isize": 8, Signed;
    Bf16 = "bf16": 2, Float;
    F16 = "f16": 2, Float;
    F32 = "f32": 4, Float;
    F64 = "f64": 8, Float;
}

impl Primitive {
    /// Whether it is a floating-point number.
    pub const fn is_float(self) -> bool {
        matches!(self.encoding(), Encoding::Float)
    }
}
