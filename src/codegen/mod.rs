//! Turns legal LIR into machine code, and loads and calls it.

mod machine_code;
