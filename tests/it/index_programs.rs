//! Generated programs full of index arithmetic, run on every target and on the VM.
//!
//! They aim at what the vectoriser assumes, guesses or tests about indices: edges, remainders,
//! distances between the rounds of a loop, and slices that a `map` overwrites while it reads them.
//! `INDEX_SEEDS=0..5000` picks the programs of a longer run.

use fastrand::Rng;
use othala::{Engine, Options, Root, Target, Value};

use crate::support::seeds;

const PRELUDE: &str = "
def hash (i: i64) : i32 = i32.u32 ((u32.i64 i * 2654435761) >> 20)
def clamp (n: i64) (i: i64) = i64.max 0 (i64.min (n - 1) i)
def segmented (f: bool, x: i32) (g: bool, y: i32) = (f || g, if g then y else x + y)
entry main (n: i64) =
  let a = opaque (tabulate n hash)
  let g = opaque (tabulate_2d 4 (3 * n + 80) (\\r c -> hash (r * 1000 + c)))
  in loop g = copy g for k < 3i64 do
";
const SIZES: [i64; 4] = [1, 9, 37, 75];

#[test]
fn every_target_agrees_with_the_vm() {
    let seeds = seeds("INDEX_SEEDS", 0..30);
    let mut answers = 0;
    for seed in seeds.clone() {
        let text = format!("{PRELUDE}{}", Generator(Rng::with_seed(seed)).round());
        let expected =
            run(&text, &Options { engine: Engine::Vm, optimise: false, ..Options::default() });
        answers += expected.iter().flatten().count();
        let targets = [Target::Base, Target::Avx2, Target::Avx512];
        for target in targets.into_iter().filter(|target| target.is_supported()) {
            let found = run(&text, &Options { target: Some(target), ..Options::default() });
            // An error is lost if nothing needs what fails.
            let agrees =
                expected.iter().zip(&found).all(|(vm, native)| vm.is_none() || vm == native);
            assert!(agrees, "seed {seed} on {target}:{text}");
        }
    }
    assert!(answers * 10 >= seeds.count() * SIZES.len() * 8, "too many programs fail");
}

fn run(text: &str, options: &Options) -> [Option<Vec<Value>>; SIZES.len()] {
    let program = othala::compile(Root::Source { path: "main.fut".as_ref(), text }, options);
    let program = program.unwrap_or_else(|error| panic!("{error}{text}"));
    SIZES.map(|n| program.call("main", &[n.into()]).ok())
}

/// Writes code in the counters `k` and `i`.
struct Generator(Rng);

impl Generator {
    fn pick(&mut self, choices: &[&str]) -> String {
        self.0.choice(choices).expect("there is a choice").to_string()
    }

    /// The next value of the grid.
    fn round(&mut self) -> String {
        let (row, value) = (self.row(), self.value(2));
        let (start, step) = (self.start(), self.pick(&["1", "1", "2"]));
        let slice =
            |elements| format!("g with [{row}, {start}:{start} + {step} * n:{step}] = {elements}");
        let place = self.column();
        match self.0.u8(..9) {
            0 | 1 => slice(format!("tabulate n (\\i -> {value})")),
            2 => slice(format!(
                "map (.1) (scan segmented (false, 0) (tabulate n (\\i -> ({}, {value}))))",
                self.condition("i64")
            )),
            3 => format!(
                "let kept = filter (\\x -> x % 3 != 0) (tabulate n (\\i -> {value}))
                 in g with [{row}, :length kept] = kept"
            ),
            4 => format!(
                "g with [{row}, k] = loop s = 1 for i < n do if {} then s + {value} else s",
                self.condition("i64")
            ),
            5 | 6 => format!("loop g for i < n do g with [{row}, {place}] = {value}"),
            7 => format!(
                "loop g for j < i32.i64 n do let i = i64.i32 j
                 in if {} then g with [{row}, {place}] = {value} else g",
                self.condition("i32")
            ),
            _ => format!(
                "loop g for i < n do let g[{row}, {place}] = {value} in g with [{}, {}] = {}",
                self.row(),
                self.column(),
                self.value(1)
            ),
        }
    }

    fn row(&mut self) -> String {
        self.pick(&["k", "k + 1", "1", "2"])
    }

    fn start(&mut self) -> String {
        self.pick(&["0", "0", "1", "k", "20 * k", "40", "(33 - k)"])
    }

    /// A column of the grid that moves steadily with `i`.
    fn column(&mut self) -> String {
        let motion = self.pick(&["i", "i", "i", "i", "2 * i", "(n - i)"]);
        format!("{motion} + {}", self.start())
    }

    fn value(&mut self, depth: u8) -> String {
        let ty = self.pick(&["i64", "i64", "i64", "i32", "u32", "u64"]);
        match self.0.u8(..if depth == 0 { 6 } else { 10 }) {
            0..=2 => format!("g[{}, {}]", self.row(), self.column()),
            3 => format!("a[clamp n (i64.{ty} {})]", self.index(&ty, 2)),
            4 => format!("a[i64.{ty} ({} % {ty}.i64 n)]", self.index(&ty, 2)),
            5 => format!(
                "(let at = i64.{ty} {} in if 0 <= at && at < n then a[at] else 7)",
                self.index(&ty, 3)
            ),
            6 => format!("(rotate {} a)[i]", self.pick(&["1", "(-2)", "k", "(n / 2)"])),
            7 => {
                let (then, otherwise) = (self.value(depth - 1), self.value(depth - 1));
                format!("(if {} then {then} else {otherwise})", self.condition(&ty))
            }
            _ => format!("({} * 3 + {})", self.value(depth - 1), self.value(depth - 1)),
        }
    }

    fn condition(&mut self, ty: &str) -> String {
        let relation = self.pick(&["<", "<=", ">", ">=", "==", "!="]);
        format!("{} {relation} {}", self.index(ty, 1), self.uniform(ty))
    }

    fn index(&mut self, ty: &str, depth: u8) -> String {
        let Some(depth) = depth.checked_sub(1) else { return format!("({ty}.i64 i)") };
        let (index, uniform) = (self.index(ty, depth), self.uniform(ty));
        match self.0.u8(..10) {
            0 => index,
            1..=3 => format!("({index} {} {uniform})", self.pick(&["+", "+", "-", "*", "&", "^"])),
            4 => format!("({uniform} - {index})"),
            5 => format!("({ty}.{} {index} {uniform})", self.pick(&["min", "max"])),
            6 | 7 => format!("({index} {} ({uniform} | 1))", self.pick(&["/", "%", "//", "%%"])),
            8 => format!("({index} >> ({uniform} & 7))"),
            _ => format!("(if {} then {index} else {})", self.condition(ty), self.index(ty, depth)),
        }
    }

    fn uniform(&mut self, ty: &str) -> String {
        let near = ["0", "1", "2", "(-1)", "16", "63", "k", "n", "(n - 1)", "(n - 2)", "(n / 2)"];
        let far = [
            "(k * 19 - 20)",
            "(16 << k)",
            "((32 << k) - 1)",
            "(2147483630 + k)",
            "(i64.highest - 20 - k)",
        ];
        format!("({ty}.i64 {})", self.pick(&[&near[..], &far].concat()))
    }
}
