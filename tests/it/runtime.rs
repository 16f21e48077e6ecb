//! Native code at the limits of its stack and memory, and on any number of threads.

use crate::support::Project;

const RECURSION: &str = "
def down (n: i64) : i64 = if n == 0 then 0 else n + down (n - 1)
def main (n: i64) = i64.sum (tabulate 4 (\\i -> down (n + i)))
";

#[test]
fn deep_recursion_works_on_every_thread() {
    let outcome = Project::new(RECURSION).run("--num-threads 3", "300000");
    assert_eq!(outcome.success(), "180002400010i64\n");
}

#[test]
fn endless_recursion_is_an_error_under_a_cap_on_memory() {
    let project = Project::new(RECURSION.replace("tabulate 4", "tabulate 100000")).capped();
    for threads in [1, 32] {
        let flags = format!("--num-threads {threads}");
        project.run(&flags, "-200000").failure(3, "run/stack-overflow");
    }
}

#[test]
fn an_array_that_does_not_fit_is_an_error() {
    let project = Project::new("def main (n: i64) = iota n").capped();
    for size in [1_i64 << 30, 1 << 62] {
        project.run("-n", size.to_string()).failure(3, "run/out-of-memory");
    }
}

#[test]
fn a_float_sum_has_the_same_bits_on_any_number_of_threads() {
    let project = Project::new("def main n = f32.sum (tabulate n (\\i -> f32.sin (f32.i64 i)))");
    let [alone, shared] =
        ["1", "5"].map(|threads| project.run(&format!("--num-threads {threads}"), "90000"));
    assert_eq!(alone.success(), shared.success());
}
