//! The extension module `othala._native`, on top of the Rust API.
//!
//! It makes the calls, and takes values that already have the right type. Conversions, errors
//! and pickling are in Python, under `othala/`.

#![deny(unsafe_code)]

mod arguments;
mod buffer;
mod entry;
mod errors;
mod interrupt;
mod opaque;
mod program;
mod results;
mod structure;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::arguments::Gift;
    #[pymodule_export]
    use crate::entry::EntryPoint;
    #[pymodule_export]
    use crate::interrupt::set_main_thread;
    #[pymodule_export]
    use crate::opaque::{Opaque, restore_opaque};
    #[pymodule_export]
    use crate::program::{Compiled, bundle, forked};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
