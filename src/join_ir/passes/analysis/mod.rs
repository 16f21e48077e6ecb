//! What the passes ask about a function before they rewrite it. Each analysis is one walk.

mod outline;
mod profile;
mod storage;

pub(super) use outline::{Outline, Point, Read};
pub(crate) use profile::{HEAVY, LOAD, Profile, Profiles, observable_functions, operation_cost};
pub(super) use storage::Storage;
