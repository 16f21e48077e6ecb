//! A snapshot of each problem that the checker can report.

mod modules;
mod sizes;
mod types;
