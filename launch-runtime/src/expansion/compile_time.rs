//! The checks that const evaluation runs for a call site.
//!
//! A site has them in an `async` block that never runs, as `[const { .. }, token, token, token, token]`.
//! `cargo check` evaluates few constants in function bodies. But it optimises coroutines, to lay them
//! out, and the optimiser evaluates the first of five or more array elements to see whether they
//! repeat. Should rustc stop doing so, the same errors come from `cargo build`; a test pins this.

use std::marker::PhantomData;

use cudarc::driver::CudaFunction;
use launch_core::__private::{
    ArgumentCheck, Asked, Bounds, Case, Choice, Environment, KernelFacts, Key, Place, Request, Rows, Selection, Text,
    UnsafePart, for_safety, message, place,
};
use launch_core::{Checks, Targets, Violation};

use crate::args::tuple::{ArgList, Classified, described};
use crate::kernel::typed::{Declaration, Declared, Kernel, Safety};

/// A set of targets that a macro spelled out. rustc folds each distinct set once for a crate.
pub struct Named<const ROWS: u64>;

impl<const ROWS: u64> Named<ROWS> {
    /// The set.
    pub const TARGETS: Targets = Rows(ROWS).targets().expect("the macros name at least one target");
    /// The set, as the value of `target =`.
    pub const NAMED: Option<&Targets> = Some(&Self::TARGETS);
}

/// This is a static so that it is evaluated once. A constant would be evaluated in each crate that uses it.
static EVERY_TARGET: Targets = Named::<{ u64::MAX }>::TARGETS;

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
}

impl<T> Clone for Token<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Token<T> {}

/// The types of a site.
pub struct Types<K, A> {
    /// The type of the site's kernel.
    pub kernel: Token<K>,
    /// The type of the site's list of arguments.
    pub arguments: Token<A>,
}

impl<K, A> Types<K, A> {
    /// Tokens for whichever types are inferred.
    pub const NEW: Self = Self { kernel: Token::NEW, arguments: Token::NEW };
}

impl<K, A> Clone for Types<K, A> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K, A> Copy for Types<K, A> {}

/// A kernel that is given the arguments `A`. Only a typed one reads their `Marks`, which takes rustc time.
pub trait Takes<A: ArgList, Marks>: Declared {
    /// `None` for a list that is built at run time.
    const ARGUMENTS: Option<A::Described>;

    /// Whether it is a plain function, and every GPU takes the arguments. rustc evaluates this once for all sites with
    /// these types, and it settles most of them.
    const ARE_PLAIN: bool = false;
}

impl<A: ArgList, Marks> Takes<A, Marks> for CudaFunction {
    const ARGUMENTS: Option<A::Described> = A::DESCRIBED;

    const ARE_PLAIN: bool =
        Diagnosis(None).with_arguments::<Self, A, Marks>(Asked::NONE, Some(&EVERY_TARGET)).0.is_none();
}

#[cfg(feature = "guard")]
impl<A: ArgList, Marks> Takes<A, Marks> for crate::SafeFunction {
    const ARGUMENTS: Option<A::Described> = A::DESCRIBED;
}

impl<K: Declared, A: Classified<Marks>, Marks> Takes<A, Marks> for Kernel<K> {
    const ARGUMENTS: Option<A::Described> = A::CLASSIFIED;
}

/// The violations of one call, to be raised as one error on the tokens of the first.
pub struct Diagnosis(Option<Report>);

struct Report {
    text: Text,
    place: Place,
    left_out: u128,
}

/// Room for the line that counts the errors which did not fit.
const LAST_LINE: usize = 64;

impl Diagnosis {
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

    const fn with_arguments<K: Takes<A, M>, A: ArgList, M>(mut self, asked: Asked, targets: Option<&Targets>) -> Self {
        let Some(arguments) = &K::ARGUMENTS else { return self };
        let given = described::<A>(arguments);
        let parameters = match K::DECLARATION {
            None | Some(Declaration { parameters: [], .. }) => None,
            Some(Declaration { parameters: [only], .. }) => Some(*only),
            Some(Declaration { parameters, builds, .. }) => {
                ArgumentCheck::parameters_to_check(given, parameters, builds, targets)
            }
        };
        let mut check = ArgumentCheck::new(given, parameters, Some(Bounds::of_targets(targets)));
        if let Some(declaration @ Declaration { roles: [_, ..], .. }) = K::DECLARATION {
            check = check.strict(declaration.roles, select(asked, declaration).allowed);
        }
        while let Some(violation) = check.pop() {
            self.add(Some(for_safety(violation, K::Safety::IS_SAFE)));
        }
        self
    }
}

impl Report {
    #[track_caller]
    const fn raise(&self) -> ! {
        let mut text = Text::new();
        text.str(self.text.as_str());
        if self.left_out > 0 {
            text.str("\nalso: ").wide(self.left_out).str(" more, shown once these are fixed");
        }
        panic!("{}", text.as_str())
    }

    const fn blames(&self, key: usize, item: usize) -> bool {
        self.place.key as usize == key && matches!(self.place.item, Some(blamed) if blamed == item)
    }
}

/// The checks of a launch as far as its code tells. The environment is that of the run, which the compiler cannot know.
const fn select(launch: Asked, declaration: &Declaration) -> Selection {
    Selection::of(launch, declaration.asked, Environment::UNSET, Checks::NONE)
}

/// Raises the error here if it blames the value of the key with this discriminant.
#[track_caller]
pub const fn blame(diagnosis: Diagnosis, key: usize) -> Diagnosis {
    match diagnosis.0 {
        Some(ref report) if report.place.key as usize == key => report.raise(),
        _ => diagnosis,
    }
}

/// Raises the error here if it blames this axis of that key.
#[track_caller]
pub const fn blame_axis(diagnosis: Diagnosis, key: usize, axis: usize) -> Diagnosis {
    match diagnosis.0 {
        Some(ref report) if report.blames(key, axis) => report.raise(),
        _ => diagnosis,
    }
}

/// Raises the error here if it blames this argument.
#[track_caller]
pub const fn blame_argument(diagnosis: Diagnosis, index: usize) -> Diagnosis {
    match diagnosis.0 {
        Some(ref report) if report.blames(Key::Args as usize, index) => report.raise(),
        _ => diagnosis,
    }
}

/// Raises the error here, whatever it blames.
#[track_caller]
pub const fn raise(diagnosis: Diagnosis) {
    if let Some(ref report) = diagnosis.0 {
        report.raise();
    }
}

/// Checks the shape of a `launch!`. For a plain function, the macro has checked all unless it `has_consts`.
pub const fn check_shape<K: Declared>(
    _: Token<K>,
    mut request: Request,
    targets: Option<&Targets>,
    has_consts: bool,
) -> Diagnosis {
    let mut diagnosis = Diagnosis(None);
    let builds = match K::DECLARATION {
        Some(declaration) => declaration.builds,
        None => &[KernelFacts::UNKNOWN],
    };
    if matches!(request.block, Choice::Omitted) && builds[0].required_block.is_none() {
        diagnosis.add_text(
            "missing key `block`\nhelp: add `block = 256`, or `block = auto`; only a kernel from `kernels!` that has `.reqntid` needs none",
            Place { key: Key::Block, item: None },
        );
    }
    if K::Safety::IS_SAFE && request.dependent {
        diagnosis.add(Some(UnsafePart::Overlap.violation()));
    }
    if let Some(declaration) = K::DECLARATION {
        if builds[0].launch_usage.is_some() {
            request.checks = select(request.checks, declaration).for_request();
        }
        diagnosis.add_all(&Case::of_image(request, builds, targets));
    } else if has_consts {
        diagnosis.add_all(&Case::new(request, *Bounds::of_targets(targets), KernelFacts::UNKNOWN));
    }
    diagnosis
}

/// Checks the shape of a `launch_config!`.
pub const fn check_config(_: Token<()>, request: Request, targets: Option<&Targets>) -> Diagnosis {
    let mut diagnosis = Diagnosis(None);
    diagnosis.add_all(&Case::config(request, targets));
    diagnosis
}

/// Checks the arguments of a `launch!`.
pub const fn check_arguments<K: Takes<A, M>, A: ArgList, M>(
    _: Types<K, A>,
    marks: M,
    asked: Asked,
    targets: Option<&Targets>,
) -> Diagnosis {
    std::mem::forget(marks);
    if K::ARE_PLAIN { Diagnosis(None) } else { Diagnosis(None).with_arguments::<K, A, M>(asked, targets) }
}

/// Checks both, for a `launch!` that has no consts.
pub const fn check_launch<K: Takes<A, M>, A: ArgList, M>(
    types: Types<K, A>,
    marks: M,
    request: Request,
    targets: Option<&Targets>,
) -> Diagnosis {
    std::mem::forget(marks);
    if K::ARE_PLAIN {
        return Diagnosis(None);
    }
    check_shape(types.kernel, request, targets, false).with_arguments::<K, A, M>(request.checks, targets)
}
