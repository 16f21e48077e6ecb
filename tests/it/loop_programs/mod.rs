//! Generated loop programs, each run through every stage of the compiler.
//!
//! `LOOP_SEEDS=1000..51000` picks the programs of a longer run. Each runs in a process of its own,
//! so that one whose native code crashes or never ends is shrunk like any other.

mod choices;
mod expressions;
mod generate;

use std::env;
use std::ops::Range;

use choices::{Choices, shrink};

use crate::support::{Project, seeds};

const SHORT_RUN: Range<u64> = 0..25;
/// The limit is in seconds of processor time.
const DIFF: &str = "ulimit -t 30; exec othala diff --tests --steps 5000000 main.fut";
/// Shrinking is slow, and the first few failures usually have one cause.
const MOST_FAILURES: usize = 3;

struct Failure {
    /// What a smaller program must also show: the exit status and the stage that is blamed.
    symptom: (Option<i32>, String),
    output: String,
}

#[test]
fn every_stage_agrees_on_generated_programs() {
    let seeds = seeds("LOOP_SEEDS", SHORT_RUN);
    let (mut agreed, mut failed) = (0, Vec::new());
    for seed in seeds.clone() {
        match judge(&generate::program(&mut Choices::from_seed(seed))) {
            Ok(was_compared) => agreed += usize::from(was_compared),
            Err(Failure { symptom, output }) => {
                let fails_alike = |text: &str| judge(text).is_err_and(|it| it.symptom == symptom);
                let smallest = shrink(seed, generate::program, fails_alike);
                let output = judge(&smallest).err().map_or(output, |failure| failure.output);
                println!("seed {seed} ends with {symptom:?}, and shrinks to\n{smallest}\n{output}");
                failed.push(seed);
            }
        }
        assert!(failed.len() < MOST_FAILURES, "stopped after the seeds {failed:?} failed");
    }
    println!("{agreed} of {} programs agree", seeds.clone().count());
    assert!(failed.is_empty(), "the seeds {failed:?} failed");
    assert!(agreed * 10 >= seeds.count() * 9, "too many programs are too large for the VM");
}

#[test]
fn shrinking_keeps_a_failure_and_drops_the_rest() {
    let has_continue = |text: &str| text.contains("continue;");
    let program = |seed| generate::program(&mut Choices::from_seed(seed));
    let seed =
        (0..).find(|&seed| program(seed).len() > 1500 && has_continue(&program(seed))).unwrap();
    let smallest = shrink(seed, generate::program, has_continue);
    assert!(has_continue(&smallest) && smallest.len() < 500, "{smallest}");
}

/// Whether the program was small enough to be compared.
fn judge(text: &str) -> Result<bool, Failure> {
    let passes = ["OTHALA_ENABLE", "OTHALA_DISABLE"]
        .map(|name| format!("export {name}='{}';", env::var(name).unwrap_or_default()));
    let outcome = Project::new(text).shell(&(passes.concat() + DIFF));
    let report = String::from_utf8_lossy(&outcome.stdout);
    if outcome.status == Some(0) {
        return Ok(report.starts_with("1 agree"));
    }
    let stage = report.split(": ").find(|part| part.starts_with("disagreement in"));
    let symptom = (outcome.status, stage.unwrap_or_default().to_owned());
    Err(Failure { symptom, output: format!("{report}{}", outcome.stderr) })
}
