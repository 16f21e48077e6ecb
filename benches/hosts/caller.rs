//! Times a program's `main` as a Rust host sees it, on arrays that it lends.
//!
//! Takes the file and the number of calls, reads the arguments from standard input, and prints
//! the microseconds of each call.

use std::time::Instant;
use std::{env, io};

use othala::{Argument, Program, Value};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, path, runs] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: caller FILE RUNS < ARGUMENTS".into());
    };
    let program = Program::from_file(path)?;
    let args = program.entry_point("main")?.read_arguments(io::stdin().lock())?;
    for _ in 0..runs.parse::<usize>()? {
        let start = Instant::now();
        drop(program.apply("main", args.iter().map(lend))?);
        println!("{}", start.elapsed().as_micros());
    }
    Ok(())
}

fn lend(value: &Value) -> Argument<'_> {
    let Value::Array(array) = value else { return value.into() };
    Argument::from_bytes(array.elem(), array.shape(), array.bytes()).expect("an array is valid")
}
