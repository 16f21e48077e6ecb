//! End-to-end tests, in one binary so that the compiler is linked once.

mod aliasing;
mod api;
mod build;
mod command_line;
mod data_files;
mod differential;
mod differentiation;
mod environment;
mod error_index;
mod in_place;
mod index_programs;
mod json_ast;
mod layers;
mod loop_programs;
mod manual;
mod memory;
mod programs;
mod runtime;
mod sessions;
mod sources;
mod support;
mod test_command;
mod values;
