//! Reads the binary format: `b`, a version, a rank, a type, the sizes, and the elements.

use std::io::Read;

use super::buffer::Buffer;
use super::expect_type;
use super::scanner::Scanner;
use crate::primitive::PrimType;
use crate::value::{Array, BINARY_VERSION, Kind, Problem, Storage};

/// Reads what follows the `b`. A scalar comes as an array of no dimensions.
pub(super) fn read(scanner: &mut Scanner<impl Read>, expected: Kind) -> Result<Array, Problem> {
    let Kind { elem, rank } = kind(scanner)?;
    let sizes = (0..rank).map(|_| header(scanner).map(|size| u64::from_le_bytes(size) as usize));
    let shape: Vec<_> = sizes.collect::<Result<_, _>>()?;
    expect_type(expected, elem, &shape)?;

    let too_large = || Problem::TooLarge(format!("{}{elem}", Array::show_shape(&shape)));
    let length = Array::length_in_bytes(elem, &shape).ok_or_else(too_large)?;
    let mut buffer = Buffer::with_capacity(length).ok_or_else(too_large)?;
    let found = scanner.raw(length, &mut buffer.bytes)?;
    if found < length {
        return Err(Problem::BadBinary(format!("it is cut off after {found} of {length} bytes")));
    }
    if elem == PrimType::Bool && buffer.bytes().iter().any(|&byte| byte > 1) {
        return Err(Problem::BadBinary("a boolean is neither 0 nor 1".into()));
    }
    Ok(buffer.finish(elem, shape))
}

/// Reads the part of the header that follows the `b` and comes before the sizes.
pub(super) fn kind(scanner: &mut Scanner<impl Read>) -> Result<Kind, Problem> {
    let [version] = header(scanner)?;
    if version != BINARY_VERSION {
        return Err(Problem::BadBinary(format!("its version is {version}, not {BINARY_VERSION}")));
    }
    let [rank, name @ ..] = header::<5>(scanner)?;
    let elem: PrimType = String::from_utf8_lossy(&name).trim_start().parse().map_err(|_| {
        Problem::BadBinary(format!("its header names the unknown type \"{}\"", name.escape_ascii()))
    })?;
    Ok(Kind { elem, rank: rank.into() })
}

fn header<const N: usize>(scanner: &mut Scanner<impl Read>) -> Result<[u8; N], Problem> {
    let mut bytes = Vec::new();
    scanner.raw(N, &mut bytes)?;
    bytes.try_into().map_err(|_| Problem::BadBinary("its header is cut off".into()))
}
