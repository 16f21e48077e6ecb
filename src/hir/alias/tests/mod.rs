//! Tests of the alias checker.
