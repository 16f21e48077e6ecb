//! The way that `othala build` takes where executables are not ELF files.

use super::{section, trailer};

#[test]
fn another_format_gets_a_trailer() {
    let mut file = [&b"MZ"[..], &[0; 200]].concat();
    assert_eq!(section::attach(&mut file, b"program"), None);
    assert_eq!((file.len(), trailer::find(&file[..])), (202, None));
    trailer::attach(&mut file, b"program");
    assert_eq!((section::find(&file[..]), trailer::find(&file[..])), (None, Some(&b"program"[..])));
}
