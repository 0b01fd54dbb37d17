//! A call with its keys resolved and its values classified.

use launch_core::__private::{Asked, Key, ValueKind};
use launch_core::Number;
use proc_macro2::{Ident, TokenStream};
use quote::ToTokens;
use syn::Expr;

use super::Macro;
use super::parse::{Pair, Syntax};
use super::term::{Level, Term};
use crate::checks;
use crate::errors::Errors;
use crate::syntax::{as_ident, strip_parens, ungroup};
use crate::target::Target;

/// One call of `launch!` or `launch_config!`.
pub(super) struct Site {
    pub(super) kind: Macro,
    pub(super) kernel: Option<Expr>,
    /// In the order written, and each key once.
    pub(super) settings: Vec<Setting>,
    /// The values of unknown, repeated or conflicting keys. The expansion still mentions them, so that rustc does not
    /// warn that their variables are unused.
    pub(super) rejected_values: Vec<Expr>,
    /// Whether a key is unknown and resembles no known one. Any further error might follow from that, so none is
    /// reported.
    pub(super) has_unknown_key: bool,
    pub(super) deferred_errors: Vec<DeferredError>,
}

/// A violation that the literals of a `launch!` show when nothing is known of the kernel.
///
/// A kernel from `kernels!` may make the launch legal or change the fix, and a macro cannot see types. So the error is
/// left for rustc to raise, and only if the kernel is a plain `CudaFunction`.
pub(super) struct DeferredError {
    /// The value or the axis at fault.
    pub(super) written: Expr,
    pub(super) message: String,
}

/// One `key = value` of a call.
pub(super) struct Setting {
    pub(super) key: Key,
    pub(super) written: Expr,
    pub(super) value: Value,
    /// Whether the macro has reported an error for the value. Const evaluation then treats it as unknown.
    pub(super) has_error: bool,
}

pub(super) enum Value {
    Auto,
    /// One to three axes, or the bytes of `shared`.
    Axes(Vec<Term<Number>>),
    /// A `config`, or a size that is one expression, such as a variable that holds a tuple. It is never a literal.
    Whole(Term<Number>),
    Flag(Term<bool>),
    Target(Target),
    /// `checks` or `allow`.
    Names(Asked),
    /// A value that only rustc checks: `stream`, `args`, `attributes`, or a closure for `shared`.
    Expression,
    /// The macro has reported an error for the value.
    Invalid,
}

impl Setting {
    /// Whether the value goes into the runtime's `Extras`: a closure for `shared`, or `attributes`.
    pub(super) fn is_extra(&self) -> bool {
        matches!((self.key, &self.value), (Key::Shared | Key::Attributes, Value::Expression))
    }
}

impl Site {
    pub(super) fn new(kind: Macro, syntax: Syntax, errors: &mut Errors) -> Self {
        let mut site = Self {
            kind,
            kernel: syntax.kernel,
            settings: Vec::new(),
            rejected_values: Vec::new(),
            has_unknown_key: false,
            deferred_errors: Vec::new(),
        };
        let mut guessed = Vec::new();
        for Pair { key: name, value: written } in syntax.pairs {
            match site.keys().find(|key| name == key.name()) {
                Some(key) if site.get(key).is_none() => {
                    let before = errors.len();
                    let value = read(kind, key, &written, errors);
                    site.settings.push(Setting { key, written, value, has_error: errors.len() > before });
                }
                Some(key) => {
                    errors.add(&name, format!("`{name}` is given twice\nhelp: keep one of them"));
                    site.reject(key, &written);
                }
                None => match site.unknown_key(&name, errors) {
                    Some(key) => {
                        site.reject(key, &written);
                        guessed.push(Setting { key, written, value: Value::Invalid, has_error: true });
                    }
                    None => site.has_unknown_key = true,
                },
            }
        }
        for guess in guessed {
            if site.get(guess.key).is_none() && site.keys().any(|key| key == guess.key) {
                site.settings.push(guess);
            }
        }
        site.refuse_conflicts(errors);
        site.require_keys(errors);
        site
    }

    pub(super) fn get(&self, key: Key) -> Option<&Setting> {
        self.settings.iter().find(|setting| setting.key == key)
    }

    pub(super) fn target(&self) -> Option<&Target> {
        match &self.get(Key::Target)?.value {
            Value::Target(target) => Some(target),
            _ => None,
        }
    }

    /// What `checks` and `allow` say.
    pub(super) fn asked(&self) -> Asked {
        self.settings.iter().fold(Asked::NONE, |all, setting| match setting.value {
            Value::Names(asked) => all.union(asked),
            _ => all,
        })
    }

    /// The keys that this macro accepts.
    fn keys(&self) -> impl Iterator<Item = Key> + use<> {
        let takes_all = self.kind == Macro::Launch;
        Key::ALL.iter().copied().filter(move |key| takes_all || key.is_in_config())
    }

    /// Adds the value of a rejected key to `rejected_values`, if rustc can check it as an ordinary expression.
    fn reject(&mut self, key: Key, written: &Expr) {
        let is_macro_syntax =
            |token| matches!(token, proc_macro2::TokenTree::Ident(word) if word == "auto" || word == "runtime");
        if !matches!(key.value_kind(), ValueKind::Targets | ValueKind::Names)
            && !matches!(strip_parens(written), Expr::Closure(_))
            && !written.to_token_stream().into_iter().any(is_macro_syntax)
        {
            self.rejected_values.push(written.clone());
        }
    }

    /// Reports that `name` is no key, and returns the key that it most likely means.
    fn unknown_key(&self, name: &Ident, errors: &mut Errors) -> Option<Key> {
        if let Some(&key) = Key::ALL.iter().find(|key| name == key.name()) {
            errors.add(name, format!("a `LaunchConfig` has no place for `{name}`\nhelp: `launch!` takes it"));
            return Some(key);
        }
        let typed = name.to_string().to_lowercase();
        let likeness = |key: &Key| strsim::jaro_winkler(&typed, key.name());
        let nearest = self.keys().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let nearest = nearest.filter(|key| likeness(key) > 0.8);
        let help = match nearest {
            Some(key) => format!("did you mean `{}`?", key.name()),
            None => {
                format!("the keys are `{}`", self.keys().map(Key::name).collect::<Vec<_>>().join("`, `"))
            }
        };
        errors.add(name, format!("unknown key `{name}`\nhelp: {help}"));
        nearest
    }

    fn refuse_conflicts(&mut self, errors: &mut Errors) {
        let has_config = self.get(Key::Config).is_some();
        let is_in_config =
            |setting: &mut Setting| has_config && matches!(setting.key, Key::Grid | Key::Block | Key::Shared);
        for Setting { key, written, .. } in self.settings.extract_if(.., is_in_config).collect::<Vec<_>>() {
            errors.add(&written, format!("`config` gives the `{}` already\nhelp: keep one of them", key.name()));
            self.reject(key, &written);
        }
        let is_auto = matches!(self.get(Key::Block), Some(Setting { value: Value::Auto | Value::Invalid, .. }));
        match self.get(Key::Tune) {
            Some(Setting { value: Value::Flag(Term { level: Level::Literal(false), .. }), .. }) => {}
            Some(tune) if !is_auto && !tune.has_error && !self.has_unknown_key => {
                errors.add(&tune.written, "`tune` chooses the block\nhelp: write `block = auto`, or remove `tune`");
            }
            _ => {}
        }
    }

    /// Whether the call has a closure for `shared`, or `attributes`.
    pub(super) fn has_extras(&self) -> bool {
        self.settings.iter().any(Setting::is_extra)
    }

    /// Reports missing keys. Whether `launch!` needs a `block` depends on the kernel's type, so const evaluation checks
    /// that one.
    fn require_keys(&mut self, errors: &mut Errors) {
        if self.has_unknown_key || self.get(Key::Config).is_some() {
            return;
        }
        let whole_call = TokenStream::new();
        if self.get(Key::Grid).is_none() && self.get(Key::Elements).is_none() {
            let help = "add `elements = n` for a thread for each of n items, or `grid = n` for n blocks";
            errors.add(&whole_call, format!("missing key `grid` or `elements`\nhelp: {help}"));
        }
        if self.kind == Macro::Config && self.get(Key::Block).is_none() {
            errors.add(&whole_call, "missing key `block`\nhelp: add `block = 256`");
        }
    }
}

fn read(kind: Macro, key: Key, written: &Expr, errors: &mut Errors) -> Value {
    let is_auto = as_ident(written).is_some_and(|word| word == "auto");
    match key.value_kind() {
        ValueKind::Stream | ValueKind::Arguments | ValueKind::Attributes => Value::Expression,
        ValueKind::Bytes if matches!(strip_parens(written), Expr::Closure(_)) => Value::Expression,
        ValueKind::Names => Value::Names(checks::read_key(key, written, errors)),
        ValueKind::Targets => Value::Target(Target::read(written, errors)),
        ValueKind::Flag { .. } | ValueKind::Override | ValueKind::Switch => Value::Flag(Term::flag(written, errors)),
        ValueKind::SizeOrAuto if is_auto && kind == Macro::Launch => Value::Auto,
        ValueKind::SizeOrAuto if is_auto => {
            errors
                .add(written, "`auto` needs the kernel and the GPU, which a `LaunchConfig` lacks\nhelp: use `launch!`");
            Value::Invalid
        }
        _ if is_auto => {
            errors.add(written, format!("`{}` cannot be `auto`; only `grid` and `block` can", key.name()));
            Value::Invalid
        }
        ValueKind::Config => match Term::number(written, errors) {
            Term { level: Level::Literal(_), .. } => {
                errors.add(
                    written,
                    "`config` takes cudarc's `LaunchConfig`\nhelp: for a number, write `grid` or `block`",
                );
                Value::Invalid
            }
            term => Value::Whole(term),
        },
        ValueKind::Bytes => Value::Axes(vec![Term::number(written, errors)]),
        ValueKind::Size | ValueKind::SizeOrAuto => read_size(key, written, errors),
    }
}

fn read_size(key: Key, written: &Expr, errors: &mut Errors) -> Value {
    let axes = match strip_parens(written) {
        Expr::Tuple(tuple) => &tuple.elems,
        Expr::Array(array) => &array.elems,
        _ => {
            let term = Term::number(written, errors);
            return if matches!(term.level, Level::Literal(_)) { Value::Axes(vec![term]) } else { Value::Whole(term) };
        }
    };
    if !(1..=3).contains(&axes.len()) {
        let help = if axes.is_empty() { "write `n`, `(x, y)` or `(x, y, z)`" } else { "multiply two axes into one" };
        errors.add(written, format!("`{}` has {} axes, but a size has 1 to 3\nhelp: {help}", key.name(), axes.len()));
        return Value::Invalid;
    }
    if let Some(auto) = axes.iter().map(ungroup).find(|axis| as_ident(axis).is_some_and(|word| word == "auto")) {
        errors.add(auto, "`auto` stands for a whole `grid` or `block`, not for one axis");
        return Value::Invalid;
    }
    Value::Axes(axes.iter().map(|axis| Term::number(axis, errors)).collect())
}
