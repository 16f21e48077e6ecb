//! The `othala` executable.

fn main() -> std::process::ExitCode {
    othala::cli::main()
}
