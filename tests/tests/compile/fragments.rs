//! An expression has the value that Rust gives it, whatever `macro_rules!` it has come through.
//!
//! Each case is a macro that writes the same random expressions twice: as the values of `launch!`, and
//! as the arguments of a function that launches with variables. The driver must see the same of both.

use fastrand::Rng;

use crate::libraries::scratch;

const CASES: usize = 60;

const PROGRAM: &str = include_str!("fragments/program.rs");

/// What an expression may hold, so that it is checked at each level.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Literal,
    Const,
    Runtime,
}

/// In a form, `X` and `Y` stand for operands.
const FORMS: &[(Level, &str)] = &[
    (Level::Literal, "X + Y"),
    (Level::Literal, "X - Y"),
    (Level::Literal, "X * Y"),
    (Level::Literal, "X * 2"),
    (Level::Literal, "9 - X"),
    (Level::Literal, "X / 2"),
    (Level::Literal, "X % 3"),
    (Level::Literal, "X << 2"),
    (Level::Literal, "X >> 1"),
    (Level::Literal, "X & Y"),
    (Level::Literal, "X | Y"),
    (Level::Literal, "X ^ Y"),
    (Level::Literal, "-X"),
    (Level::Const, "X as i8 as i64"),
    (Level::Runtime, "!X"),
    (Level::Runtime, "X.pow(2)"),
    (Level::Runtime, "same(X * 2)"),
    (Level::Runtime, "*&X"),
    (Level::Runtime, "[X * 2, Y][0]"),
    (Level::Runtime, "if !(X * 2 > Y) { X * 3 } else { 7 - Y }"),
    (Level::Runtime, "match X * 2 { 0 => Y, other => other - Y }"),
    (Level::Runtime, "{ let twice = X * 2; twice - Y }"),
    (Level::Runtime, "(|by: i64| by * X)(2)"),
    (Level::Runtime, "as_expr!(X * 2)"),
    (Level::Runtime, "tripled!(X)"),
    (Level::Runtime, "vec![9 - X][0]"),
    (Level::Runtime, "stringify!(X).len() as i64 % 5"),
];

fn pick<T: Copy>(rng: &mut Rng, all: &[T]) -> T {
    all[rng.usize(..all.len())]
}

/// One operation on `operands`.
fn operation(rng: &mut Rng, level: Level, operands: &[&str]) -> String {
    let forms: Vec<_> = FORMS.iter().filter(|(least, _)| *least <= level).collect();
    pick(rng, &forms).1.replace('X', pick(rng, operands)).replace('Y', pick(rng, operands))
}

/// What the outermost macro is given.
fn fragment(rng: &mut Rng, level: Level) -> String {
    let leaves: &[&str] = match level {
        Level::Literal => &["2i64", "3i64", "5i64"],
        Level::Const => &["3i64", "TWO", "FIVE"],
        Level::Runtime => &["3i64", "TWO", "four", "seven"],
    };
    operation(rng, level, leaves)
}

/// An `i64` made of the fragments: as `launch!` gets it, and as the function does.
fn value(rng: &mut Rng, level: Level, may_say_runtime: bool) -> [String; 2] {
    let outer = if rng.bool() { level } else { Level::Runtime };
    let plain = operation(rng, outer, &["$a", "$b"]);
    match rng.u8(..4) {
        0 if may_say_runtime => [format!("runtime({plain})"), format!("({plain})")],
        1 if outer < Level::Runtime => [(); 2].map(|()| format!("const {{ {plain} }}")),
        _ => [(); 2].map(|()| format!("({plain})")),
    }
}

/// The macro that launches, whose fragments are of this `kind`.
fn launcher(rng: &mut Rng, level: Level, kind: &str) -> String {
    // Each key, its value around `V`, and whether `runtime(..)` may stand there.
    let keys = [
        ("", "kernels[(V & 1) as usize]", false),
        ("stream = ", "if V & 1 == 0 { &streams[0] } else { &streams[1] }", false),
        ("grid = ", "(V & 63 | 64, 1 + (V & 7))", true),
        ("block = ", "V & 63 | 64", true),
        ("shared = ", "V & 1023", true),
        ("cooperative = ", "V & 2 == 0 && $a * 2 > $b", false),
        ("args = ", "(V, $a * 2 - $b)", false),
    ];
    let (mut inside, mut outside) = (Vec::new(), Vec::new());
    for (key, around, may_say_runtime) in keys {
        let [checked, plain] = value(rng, level, may_say_runtime);
        inside.push(format!("{key}{}", around.replace('V', &checked)));
        outside.push(format!("&({})", around.replace('V', &plain)));
    }
    let (inside, outside) = (inside.join(", "), outside.join(", "));
    format!(
        "macro_rules! inner {{ ($a:{kind}, $b:{kind}) => {{
             [seen(|| unsafe {{ launch!({inside}) }}), seen(|| with_variables({outside}))]
         }} }}"
    )
}

/// A block that gives the two launches.
fn case(rng: &mut Rng) -> String {
    let level = pick(rng, &[Level::Literal, Level::Const, Level::Runtime]);
    let (a, b) = (fragment(rng, level), fragment(rng, level));
    let (first, second) = (operation(rng, level, &["$a", "$b"]), operation(rng, level, &["$a", "$b"]));
    let outer = |pattern: &str, passed: &str| format!("macro_rules! outer {{ ({pattern}) => {{ inner!({passed}) }} }}");
    let (kind, call) = match rng.u8(..6) {
        0 => ("expr", format!("inner!({a}, {b})")),
        1 => ("tt", format!("inner!(({a}), ({b}))")),
        2 => ("expr", format!("{} outer!({a}, {b})", outer("$a:expr, $b:expr", &format!("{first}, {second}")))),
        3 => ("tt", format!("{} outer!({a}, {b})", outer("$a:expr, $b:expr", &format!("$a, ({second})")))),
        4 => ("expr", format!("{} outer!(({a}), ({b}))", outer("$a:tt, $b:tt", &format!("{first}, {second}")))),
        _ => ("expr", format!("{} outer!({a}, {b})", outer("$($all:tt)*", "$($all)*"))),
    };
    format!("{{ {} {call} }}", launcher(rng, level, kind))
}

#[test]
fn random_expressions_keep_their_values() {
    let mut rng = Rng::with_seed(1);
    let cases: Vec<_> = (0..CASES).map(|_| case(&mut rng)).collect();
    let scratch = scratch("fragments");
    scratch.write("src/main.rs", &PROGRAM.replace("/* cases */", &cases.join(",\n")));

    let output = scratch.cargo().arg("run").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let printed = String::from_utf8(output.stdout).unwrap();
    assert_eq!(printed.lines().count(), CASES);
    for (line, case) in printed.lines().zip(&cases) {
        let (inside, outside) = line.split_once('\t').unwrap();
        assert_eq!(inside, outside, "{case}");
    }
}
