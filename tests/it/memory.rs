//! A host's memory stays flat, however often it calls, fails and compiles.

#![cfg(target_os = "linux")]

use std::process::Command;
use std::{env, fs};

use othala::Program;

/// An unoptimised build makes a share of the rounds.
const SCALE: usize = if cfg!(debug_assertions) { 20 } else { 1 };
const ALLOWANCE_KB: usize = 4096;

const SOURCE: &str = "
    entry sums (n: i64) = scan (+) 0 (iota n)
    entry sum_at (n: i64) (i: i64) = (sums n)[i]
";

#[test]
fn memory_stays_flat() {
    let mut alone = Command::new(env::current_exe().unwrap());
    let output = alone.args(["--ignored", "--exact", "memory::rounds"]).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains("1 passed"), "{report}");
}

#[test]
#[ignore = "it needs a process of its own, which `memory_stays_flat` starts"]
fn rounds() {
    let program = Program::from_source(SOURCE).unwrap();
    assert_flat("calls", 100_000, || drop(program.call("sums", &[1000i64.into()]).unwrap()));
    assert_flat("failing calls", 10_000, || {
        program.call("sum_at", &[10_000i64.into(), (-1i64).into()]).unwrap_err();
    });
    assert_flat("compilations", 1_000, || {
        Program::from_source(SOURCE).unwrap().call("sums", &[100_000i64.into()]).unwrap();
    });
}

fn assert_flat(what: &str, rounds: usize, round: impl Fn()) {
    let resident_after = |rounds| {
        (0..rounds).for_each(|_| round());
        let status = fs::read_to_string("/proc/self/status").unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
        line.trim_end_matches("kB").trim().parse::<usize>().unwrap()
    };
    let (warm, last) = (resident_after(rounds / SCALE / 4), resident_after(rounds / SCALE));
    assert!(last < warm + ALLOWANCE_KB, "{what} grow from {warm} to {last} kB");
}
