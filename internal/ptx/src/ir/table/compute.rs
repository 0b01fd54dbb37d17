//! The instructions whose results are modelled. One counts only if each of its modifiers is accounted for.

use super::mnemonic::Mnemonic;
use crate::ir::{Arithmetic, Class, Comparison, FloatOp, Op, Rounding, Type};

impl Mnemonic<'_> {
    /// `None` unless the result is modelled exactly.
    pub(super) fn computation(&mut self) -> Option<Op> {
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
            ("cvta", _) => Arithmetic::Cvta { to_generic: !self.take("to"), space: self.space() },
            _ if ty.class == Class::Float => Arithmetic::Float(self.float()?),
            _ => self.integer(ty)?,
        };
        self.modifiers.is_empty().then_some(Op::Compute(arithmetic, ty))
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
        self.modifiers.is_empty().then_some(Op::Compare(Comparison { less, equal, greater, unordered }, then, ty))
    }
}

/// How many operands `arithmetic` reads, when it is written with `mnemonic`.
pub(in crate::ir) fn operand_count(arithmetic: Arithmetic, mnemonic: &str) -> usize {
    use Arithmetic::*;
    match arithmetic {
        Mov | Cvta { .. } | Abs | Neg | Not | Cnot | Popc | Clz | Brev | Bfind { .. } | Convert { .. } => 1,
        Float(FloatOp::Abs | FloatOp::Neg | FloatOp::Rcp | FloatOp::Sqrt) => 1,
        Sad | Funnel { .. } | Bfe | Prmt | Selp | Float(FloatOp::Fma) => 3,
        Lop3 | Bfi => 4,
        _ if mnemonic.starts_with("mad") => 3,
        _ => 2,
    }
}
