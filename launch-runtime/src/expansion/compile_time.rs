//! The checks that const evaluation runs for a call site.

use std::marker::PhantomData;

use launch_core::__private::{
    ArgumentCheck, Bounds, Case, Choice, KernelFacts, Key, Place, Request, Rows, Text, message, place,
};
use launch_core::{Targets, Violation};

use crate::args::tuple::{ArgList, described};
use crate::kernel::typed::Declared;

/// A set of targets that a macro spelled out. rustc folds each distinct set once for a crate.
pub struct Named<const ROWS: u64>;

impl<const ROWS: u64> Named<ROWS> {
    /// The set.
    pub const TARGETS: Targets = Rows(ROWS).targets().expect("the macros name at least one target");
    /// The set, as the value of `target =`.
    pub const NAMED: Option<&Targets> = Some(&Self::TARGETS);
}

/// A constant set, as the value of `target =`.
#[inline]
pub const fn named(targets: &Targets) -> Option<&Targets> {
    Some(targets)
}

/// Carries the type of a run-time value into a `const` block, by inference.
pub struct Token<T>(PhantomData<fn() -> T>);

impl<T> Token<T> {
    /// A token for whichever type is inferred.
    pub const NEW: Self = Self(PhantomData);

    /// A token for this kernel with these arguments.
    #[inline]
    pub fn with<A>(self, _: &A) -> Token<(T, A)> {
        Token::NEW
    }
}

impl<T> Clone for Token<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Token<T> {}

/// Makes `cargo check` evaluate a `const` block whose types are inferred. It is called, in an
/// `async` block that never runs, as `evaluate([const { .. }, token, token, token, token])`.
///
/// `cargo check` evaluates few constants in function bodies. But it optimises coroutines, to lay them
/// out, and the optimiser evaluates the first of five or more array elements to see whether they
/// repeat. Should rustc stop doing so, the same errors come from `cargo build`; a test pins this.
pub fn evaluate<T>(_: [Token<T>; 5]) {}

/// The violations of one call, to be raised as one error on the tokens of the first.
pub struct Verdict(Option<Report>);

struct Report {
    text: Text,
    place: Place,
    left_out: u128,
}

/// Room for the line that counts the errors which did not fit.
const LAST_LINE: usize = 64;

impl Verdict {
    const fn add_text(&mut self, words: &str, place: Place) {
        match &mut self.0 {
            None => {
                let mut text = Text::new();
                text.str(words);
                self.0 = Some(Report { text, place, left_out: 0 });
            }
            Some(report) if report.text.room() < words.len() + LAST_LINE => report.left_out += 1,
            Some(report) => _ = report.text.str("\nalso: ").str(words),
        }
    }

    const fn add(&mut self, violation: Option<Violation>) {
        if let Some(violation) = &violation {
            self.add_text(message(violation).as_str(), place(violation));
        }
    }

    const fn add_all(&mut self, case: &Case) {
        let mut violations = case.violations();
        while let Some(violation) = violations.pop() {
            self.add(Some(violation));
        }
    }

    const fn with_arguments<K: Declared, A: ArgList>(mut self, targets: Option<&Targets>) -> Self {
        let Some(arguments) = &A::DESCRIBED else { return self };
        let parameters = match K::DECLARATION {
            Some(declaration) => declaration.parameters,
            None => None,
        };
        let mut check = ArgumentCheck::new(described::<A>(arguments), parameters, Some(Bounds::of_targets(targets)));
        while let Some(violation) = check.pop() {
            self.add(Some(violation));
        }
        self
    }

    /// Raises the error here if it blames the value of `key`.
    #[track_caller]
    pub const fn blame(&self, key: Key) {
        if matches!(&self.0, Some(report) if report.place.key as u8 == key as u8) {
            self.raise();
        }
    }

    /// Raises the error here if it blames this axis of `key`.
    #[track_caller]
    pub const fn blame_axis(&self, key: Key, axis: usize) {
        if self.blames_item(axis) {
            self.blame(key);
        }
    }

    /// Raises the error here if it blames this argument.
    #[track_caller]
    pub const fn blame_argument(&self, index: usize) {
        if self.blames_item(index) {
            self.blame(Key::Args);
        }
    }

    const fn blames_item(&self, item: usize) -> bool {
        matches!(&self.0, Some(Report { place: Place { item: Some(blamed), .. }, .. }) if *blamed == item)
    }

    /// Raises the error here, whatever it blames.
    #[track_caller]
    pub const fn raise(&self) {
        let Some(report) = &self.0 else { return };
        let mut text = Text::new();
        text.str(report.text.as_str());
        if report.left_out > 0 {
            text.str("\nalso: ").wide(report.left_out).str(" more, shown once these are fixed");
        }
        panic!("{}", text.as_str())
    }
}

/// Checks the shape of a `launch!`. For a plain function, the macro has checked all unless it `has_consts`.
pub const fn check_shape<K: Declared>(
    _: Token<K>,
    request: Request,
    targets: Option<&Targets>,
    has_consts: bool,
) -> Verdict {
    let mut verdict = Verdict(None);
    let kernel = match K::DECLARATION {
        Some(declaration) => &declaration.facts,
        None => &KernelFacts::UNKNOWN,
    };
    if matches!(request.block, Choice::Omitted) && kernel.required_block.is_none() {
        verdict.add_text(
            "missing key `block`\nhelp: add `block = 256`, or `block = auto`; only a kernel from `kernels!` that has `.reqntid` needs none",
            Place { key: Key::Block, item: None },
        );
    }
    if has_consts || K::DECLARATION.is_some() {
        verdict.add_all(&Case::new(request, Bounds::of_targets_for(targets, kernel), *kernel));
    }
    verdict
}

/// Checks the shape of a `launch_config!`.
pub const fn check_config(_: Token<()>, request: Request, targets: Option<&Targets>) -> Verdict {
    let mut verdict = Verdict(None);
    verdict.add_all(&Case::config(request, targets));
    verdict
}

/// Checks the arguments of a `launch!`.
pub const fn check_arguments<K: Declared, A: ArgList>(_: Token<(K, A)>, targets: Option<&Targets>) -> Verdict {
    Verdict(None).with_arguments::<K, A>(targets)
}

/// Checks both, for a `launch!` that has no consts.
pub const fn check_launch<K: Declared, A: ArgList>(
    _: Token<(K, A)>,
    request: Request,
    targets: Option<&Targets>,
) -> Verdict {
    // rustc evaluates this once for all sites with these types, and it settles most of them.
    if const { K::DECLARATION.is_none() && Verdict(None).with_arguments::<K, A>(Named::<{ u64::MAX }>::NAMED).0.is_none() }
    {
        return Verdict(None);
    }
    check_shape::<K>(Token::NEW, request, targets, false).with_arguments::<K, A>(targets)
}
