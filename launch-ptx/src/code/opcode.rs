//! Tells what an instruction does from its name and its modifiers.
//!
//! An instruction that computes is modelled only if each of its modifiers is accounted for.

use super::{Arithmetic, Class, Comparison, FloatOp, Op, Rounding, Space, Tile, Transfer, Type};

/// The instructions of the PTX ISA that go on to the next one, and write no register but those of their
/// first operand.
const SEQUENTIAL: &str = "abs activemask add addc alloca and applypriority atom bar barrier bfe bfi bfind bmsk brev clz \
    clusterlaunchcontrol cnot copysign cos cp createpolicy cvt cvta discard div dp2a dp4a elect ex2 fence fma fns getctarank \
    griddepcontrol isspacep istypep ld ldmatrix ldu lg2 lop3 mad mad24 madc mapa match max mbarrier membar min mma mov \
    movmatrix mul mul24 multimem nanosleep neg not or pmevent popc prefetch prefetchu prmt rcp red redux rem rsqrt sad selp \
    set setmaxnreg setp shf shfl shl shr sin slct sqrt st stackrestore stacksave stmatrix sub subc suld suq sured sust szext \
    tanh tcgen05 tensormap testp tex tld4 txq vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 vmad vmax vmax2 \
    vmax4 vmin vmin2 vmin4 vote vset vset2 vset4 vshl vshr vsub vsub2 vsub4 wgmma wmma xor";

/// A name and its modifiers, which are taken out as they are understood.
struct Mnemonic<'a> {
    name: &'a str,
    types: Vec<Type>,
    modifiers: Vec<&'a str>,
}

/// What `text`, such as `ld.global.f32`, does. Branches and calls are the decoder's.
pub(super) fn op(text: &str) -> Op {
    let mut parts = text.split('.');
    let mut mnemonic = Mnemonic { name: parts.next().unwrap_or_default(), types: Vec::new(), modifiers: Vec::new() };
    for part in parts {
        match type_named(part) {
            Some(ty) => mnemonic.types.push(ty),
            None => mnemonic.modifiers.push(part),
        }
    }
    let modelled = match mnemonic.name {
        "ret" => Some(Op::Return),
        "exit" | "trap" => Some(Op::End),
        "ld" | "ldu" | "st" | "atom" | "red" | "cp" => mnemonic.access(),
        "ldmatrix" | "stmatrix" => mnemonic.rows(),
        "wmma" => mnemonic.tile().map(Op::Tile),
        "vote" => mnemonic.take_one_of(&[("any", Arithmetic::Or), ("all", Arithmetic::And)]).map(Op::Vote),
        "shfl" => mnemonic.take("idx").then_some(Op::Broadcast),
        _ => mnemonic.computation().filter(|_| mnemonic.modifiers.is_empty()),
    };
    modelled.unwrap_or_else(|| match SEQUENTIAL.split(' ').any(|name| name == mnemonic.name) {
        true => Op::Unmodelled(text.to_owned()),
        false => Op::Unknown(text.to_owned()),
    })
}

/// Whether the first operand of `text` is read and not written, although it is no address.
pub(super) fn has_no_result(text: &str) -> bool {
    let name = text.split('.').next().unwrap_or_default();
    matches!(name, "nanosleep" | "stackrestore" | "pmevent")
        || (matches!(name, "bar" | "barrier") && !text.contains(".red"))
}

fn type_named(name: &str) -> Option<Type> {
    let (class, bits) = match name {
        "pred" => return Some(Type::PREDICATE),
        "f16" | "bf16" => (Class::Narrow, "16"),
        "f16x2" | "bf16x2" | "tf32" => (Class::Narrow, "32"),
        _ => match name.split_at_checked(1)? {
            ("b", bits) => (Class::Bits, bits),
            ("u", bits) => (Class::Unsigned, bits),
            ("s", bits) => (Class::Signed, bits),
            ("f", bits @ ("32" | "64")) => (Class::Float, bits),
            _ => return None,
        },
    };
    Some(Type { class, bits: bits.parse().ok().filter(|bits| matches!(bits, 8 | 16 | 32 | 64 | 128))? })
}

impl Mnemonic<'_> {
    fn take(&mut self, modifier: &str) -> bool {
        let before = self.modifiers.len();
        self.modifiers.retain(|&own| own != modifier);
        self.modifiers.len() < before
    }

    fn take_one_of<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(modifier, _)| self.take(modifier)).map(|&(_, choice)| choice)
    }

    fn space(&mut self) -> Space {
        let spaces = [
            ("global", Space::Global),
            ("shared", Space::Shared),
            ("shared::cta", Space::Shared),
            ("local", Space::Thread),
            ("param", Space::Thread),
            ("param::entry", Space::Thread),
            ("param::func", Space::Thread),
            ("const", Space::Other),
            ("shared::cluster", Space::Other),
        ];
        self.take_one_of(&spaces).unwrap_or(Space::Generic)
    }

    /// The other modifiers of an access concern caches and ordering, and change no address.
    fn access(&mut self) -> Option<Op> {
        if self.name == "cp" {
            let is_plain = self.take("async") && (self.take("ca") || self.take("cg"));
            return is_plain.then_some(Op::Copy(0));
        }
        let lanes = self.take_one_of(&[("v2", 2), ("v4", 4), ("v8", 8)]).unwrap_or(1);
        let (&[ty], false) = (&self.types[..], self.modifiers.iter().any(|&own| matches!(own, "async" | "bulk")))
        else {
            return None;
        };
        let transfer = Some(Transfer { space: self.space(), ty, lanes }).filter(|_| ty != Type::PREDICATE)?;
        Some(match self.name {
            "st" => Op::Store(transfer),
            "atom" | "red" => Op::Atomic(transfer),
            _ => Op::Load {
                transfer,
                is_kept: self.take("volatile") || self.take("relaxed") || self.take("acquire"),
                used_bytes: u32::MAX,
            },
        })
    }

    fn rows(&mut self) -> Option<Op> {
        let lanes = self.take_one_of(&[("x1", 8), ("x2", 16), ("x4", 32)])?;
        self.take("m8n8").then_some(Op::Rows { lanes, is_write: self.name == "stmatrix" })
    }

    fn tile(&mut self) -> Option<Tile> {
        let shapes = [
            ("m16n16k16", [16, 16, 16]),
            ("m8n32k16", [8, 32, 16]),
            ("m32n8k16", [32, 8, 16]),
            ("m16n16k8", [16, 16, 8]),
            ("m8n8k4", [8, 8, 4]),
        ];
        let (is_write, [m, n, k]) =
            (self.take_one_of(&[("load", false), ("store", true)])?, self.take_one_of(&shapes)?);
        let [rows, columns] = self.take_one_of(&[("a", [m, k]), ("b", [k, n]), ("c", [m, n]), ("d", [m, n])])?;
        let [lines, length] = self.take_one_of(&[("row", [rows, columns]), ("col", [columns, rows])])?;
        Some(Tile { space: self.space(), lines, length, element_size: self.types.first()?.bits / 8, is_write })
    }

    fn computation(&mut self) -> Option<Op> {
        let is_plain = |ty: &Type| ty.bits <= 64 && ty.class != Class::Narrow;
        let ty = *self.types.first().filter(|_| self.types.iter().all(is_plain))?;
        // Flushing to zero matters only to subnormal numbers, which are never taken as known.
        self.take("ftz");
        let arithmetic = match (self.name, self.types.len()) {
            ("cvt", 2) => self.conversion(),
            (_, 2..) => return None,
            ("setp", _) => return self.comparison(ty),
            ("mov", _) => Arithmetic::Mov,
            ("selp", _) => Arithmetic::Selp,
            // A pointer keeps what it points into, whichever window it is seen through.
            ("cvta", _) => {
                self.take("to");
                (self.space() != Space::Other).then_some(Arithmetic::Mov)?
            }
            _ if ty.class == Class::Float => Arithmetic::Float(self.float()?),
            _ => self.integer(ty)?,
        };
        Some(Op::Compute(arithmetic, ty))
    }

    fn integer(&mut self, ty: Type) -> Option<Arithmetic> {
        // The carry goes where only `addc` and its kin read it.
        self.take("cc");
        let name = self.name;
        Some(match name {
            "add" => Arithmetic::Add,
            "sub" => Arithmetic::Sub,
            "mul" | "mad" if ty.bits < 64 && self.take("wide") => Arithmetic::MadWide,
            "mul" | "mad" => self.take_one_of(&[("lo", Arithmetic::Mad), ("hi", Arithmetic::MadHigh)])?,
            "mul24" | "mad24" => self.take("lo").then_some(Arithmetic::Mad24)?,
            "div" => Arithmetic::Div,
            "rem" => Arithmetic::Rem,
            "abs" => Arithmetic::Abs,
            "neg" => Arithmetic::Neg,
            "min" => Arithmetic::Min,
            "max" => Arithmetic::Max,
            "sad" => Arithmetic::Sad,
            "and" => Arithmetic::And,
            "or" => Arithmetic::Or,
            "xor" => Arithmetic::Xor,
            "not" => Arithmetic::Not,
            "cnot" => Arithmetic::Cnot,
            "lop3" => Arithmetic::Lop3,
            "shl" => Arithmetic::Shl,
            "shr" => Arithmetic::Shr,
            "shf" => Arithmetic::Funnel {
                is_left: self.take_one_of(&[("l", true), ("r", false)])?,
                wraps: self.take_one_of(&[("wrap", true), ("clamp", false)])?,
            },
            "popc" => Arithmetic::Popc,
            "clz" => Arithmetic::Clz,
            "brev" => Arithmetic::Brev,
            "bfind" => Arithmetic::Bfind { gives_shift: self.take("shiftamt") },
            "bfe" => Arithmetic::Bfe,
            "bfi" => Arithmetic::Bfi,
            "prmt" => Arithmetic::Prmt,
            _ => return None,
        })
    }

    fn float(&mut self) -> Option<FloatOp> {
        let may_fuse = !self.take("rn");
        Some(match self.name {
            "add" => FloatOp::Add { may_fuse },
            "sub" => FloatOp::Sub { may_fuse },
            "mul" => FloatOp::Mul { may_fuse },
            "abs" => FloatOp::Abs,
            "neg" => FloatOp::Neg,
            "min" => FloatOp::Min,
            "max" => FloatOp::Max,
            _ if may_fuse => return None,
            "fma" | "mad" => FloatOp::Fma,
            "div" => FloatOp::Div,
            "rcp" => FloatOp::Rcp,
            "sqrt" => FloatOp::Sqrt,
            _ => return None,
        })
    }

    fn conversion(&mut self) -> Arithmetic {
        let roundings = [
            ("rn", Rounding::Nearest),
            ("rz", Rounding::Directed),
            ("rm", Rounding::Directed),
            ("rp", Rounding::Directed),
            ("rni", Rounding::WholeNearest),
            ("rzi", Rounding::WholeTowardZero),
            ("rmi", Rounding::WholeDown),
            ("rpi", Rounding::WholeUp),
        ];
        let rounding = self.take_one_of(&roundings).unwrap_or(Rounding::Nearest);
        Arithmetic::Convert { from: self.types[1], rounding, saturates: self.take("sat") }
    }

    fn comparison(&mut self, mut ty: Type) -> Option<Op> {
        let then = self.take_one_of(&[("and", Arithmetic::And), ("or", Arithmetic::Or), ("xor", Arithmetic::Xor)]);
        let name = self.modifiers.pop()?;
        let (order, unordered) = name.strip_suffix('u').map_or((name, name == "nan"), |order| (order, true));
        let [less, equal, greater] = match order {
            "eq" => [false, true, false],
            "ne" => [true, false, true],
            "lt" | "lo" => [true, false, false],
            "le" | "ls" => [true, true, false],
            "gt" | "hi" => [false, false, true],
            "ge" | "hs" => [false, true, true],
            "num" => [true; 3],
            "nan" => [false; 3],
            _ => return None,
        };
        if matches!(order, "lo" | "ls" | "hi" | "hs") {
            ty.class = Class::Unsigned;
        }
        Some(Op::Compare(Comparison { less, equal, greater, unordered }, then, ty))
    }
}
