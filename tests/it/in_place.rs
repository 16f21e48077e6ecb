//! The cost guarantee: an update allocates and copies nothing, wherever it stands.
//!
//! Each program in `tests/programs/in_place` takes a size and a number of steps. What it
//! allocates and copies must depend on neither, but for the size of the arrays that it starts with.

use othala::{Options, Root, Stats};

use crate::support::files;

#[test]
fn updates_allocate_and_copy_nothing() {
    check_all(&Options::default());
}

#[test]
fn updates_allocate_and_copy_nothing_without_optimisation() {
    check_all(&Options { optimise: false, ..Options::default() });
}

fn check_all(options: &Options) {
    let paths = files("tests/programs/in_place", "fut");
    assert!(!paths.is_empty(), "there are no programs to run");
    let failures = paths.iter().filter_map(|path| {
        let program = othala::compile(Root::Path(path), options).unwrap();
        let [base, larger, longer] = [(1_000i64, 10i64), (100_000, 10), (1_000, 500)]
            .map(|(n, steps)| program.measure("main", &[n.into(), steps.into()]).unwrap().stats);
        let counts = |stats: Stats| (stats.allocations, stats.bytes_copied);
        let is_constant = counts(larger) == counts(base) && longer == base;
        (!is_constant)
            .then(|| format!("{}: {base:?}, larger {larger:?}, longer {longer:?}", path.display()))
    });
    let failures: Vec<_> = failures.collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
