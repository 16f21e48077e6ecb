//! Othala compiles Futhark programs to native code in milliseconds.

#![deny(unsafe_code)]

mod diagnostics;
mod primitive;
