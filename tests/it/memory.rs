//! A host's memory stays flat, however often it calls, fails and compiles.

#![cfg(target_os = "linux")]

use std::process::Command;
use std::{env, fs, thread};

use othala::Program;

/// An unoptimised compiler is too slow for as many rounds.
const COMPILATIONS: usize = if cfg!(debug_assertions) { 100 } else { 1000 };
const ALLOWANCE_KB: usize = 4096;

const SOURCE: &str = "
    entry sums (n: i64) = scan (+) 0 (iota n)
    entry sum_at (n: i64) (i: i64) = (sums n)[i]
";

#[test]
fn memory_stays_flat() {
    alone(|| {
        let program = Program::from_source(SOURCE).unwrap();
        assert_flat("calls", 100_000, || drop(program.call("sums", &[1000i64.into()]).unwrap()));
        assert_flat("failing calls", 10_000, || {
            program.call("sum_at", &[10_000i64.into(), (-1i64).into()]).unwrap_err();
        });
        assert_flat("compilations", COMPILATIONS, || {
            Program::from_source(SOURCE).unwrap().call("sums", &[100_000i64.into()]).unwrap();
        });
    });
}

#[test]
fn free_memory_can_be_released_around_a_result() {
    alone(|| {
        let program = Program::from_source(SOURCE).unwrap();
        let sums = |n: i64| program.call("sums", &[n.into()]).unwrap().remove(0);
        let (kept, before) = (sums(100_000), resident_kb());
        drop(sums(10_000_000));
        assert!(resident_kb() > before + 10 * ALLOWANCE_KB);
        program.release_memory();
        assert!(resident_kb() < before + ALLOWANCE_KB);
        assert_eq!(kept, sums(100_000));
    });
}

/// Runs the current test in a process of its own, where no other test allocates.
fn alone(test: impl FnOnce()) {
    const IS_ALONE: &str = "TEST_IS_ALONE";
    if env::var_os(IS_ALONE).is_some() {
        return test();
    }
    let mut child = Command::new(env::current_exe().unwrap());
    child.args(["--exact", thread::current().name().unwrap()]).env(IS_ALONE, "1");
    let report = String::from_utf8(child.output().unwrap().stdout).unwrap();
    assert!(report.contains("ok. 1 passed"), "{report}");
}

fn assert_flat(what: &str, rounds: usize, round: impl Fn()) {
    let resident_after = |rounds| {
        (0..rounds).for_each(|_| round());
        resident_kb()
    };
    let (warm, last) = (resident_after(rounds / 4), resident_after(rounds));
    assert!(last < warm + ALLOWANCE_KB, "{what} grow from {warm} to {last} kB");
}

fn resident_kb() -> usize {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    line.trim_end_matches("kB").trim().parse().unwrap()
}
