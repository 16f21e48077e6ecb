//! Keeps data at the end of a file of any format, followed by its length and a mark.

use object::ReadRef;

const MARK: &[u8] = b"\0othala program\0";
const END_BYTES: u64 = (size_of::<u64>() + MARK.len()) as u64;

pub(super) fn attach(file: &mut Vec<u8>, data: &[u8]) {
    file.extend([data, &(data.len() as u64).to_le_bytes(), MARK].concat());
}

pub(super) fn find<'a>(file: impl ReadRef<'a>) -> Option<&'a [u8]> {
    let end = file.len().ok()?.checked_sub(END_BYTES)?;
    let length = file.read_bytes_at(end, END_BYTES).ok()?.strip_suffix(MARK)?;
    let length = u64::from_le_bytes(length.try_into().ok()?);
    file.read_bytes_at(end.checked_sub(length)?, length).ok()
}
