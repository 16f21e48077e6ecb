//! Keeps data in a section of a 64-bit ELF file, where `strip` leaves it.

use object::elf::{FileHeader64, SHT_PROGBITS, SectionHeader64};
use object::read::elf::{FileHeader, SectionHeader};
use object::{NativeEndian, ReadRef, U32, U64, pod};

const NAME: &[u8] = b".othala";
const ENDIAN: NativeEndian = NativeEndian {};

type Header = FileHeader64<NativeEndian>;

/// Appends `data`, and tables of sections and of their names to replace the file's own. Nothing
/// that is loaded moves. Gives `None`, with the file as it was, if it has no such tables.
pub(super) fn attach(file: &mut Vec<u8>, data: &[u8]) -> Option<()> {
    let mut header = *Header::parse(&file[..]).ok()?;
    let mut sections = header.section_headers(ENDIAN, &file[..]).ok()?.to_vec();
    let names = sections.get_mut(header.shstrndx(ENDIAN, &file[..]).ok()? as usize)?;
    let old_names = names.data(ENDIAN, &file[..]).ok()?.to_vec();
    let mut append = |bytes: &[u8]| {
        let start = file.len().next_multiple_of(align_of::<u64>());
        file.resize(start, 0);
        file.extend(bytes);
        [start, bytes.len()].map(|it| U64::new(ENDIAN, it as u64))
    };
    [names.sh_offset, names.sh_size] = append(&[&old_names, NAME, b"\0"].concat());
    let [sh_offset, sh_size] = append(data);
    let (sh_name, sh_type) =
        (U32::new(ENDIAN, old_names.len() as u32), U32::new(ENDIAN, SHT_PROGBITS));
    let like_the_names = *names;
    sections.push(SectionHeader64 { sh_name, sh_type, sh_offset, sh_size, ..like_the_names });
    [header.e_shoff, _] = append(pod::bytes_of_slice(&sections));
    header.e_shnum.set(ENDIAN, sections.len() as u16);
    file[..size_of::<Header>()].copy_from_slice(pod::bytes_of(&header));
    Some(())
}

pub(super) fn find<'a>(file: impl ReadRef<'a>) -> Option<&'a [u8]> {
    let sections = Header::parse(file).ok()?.sections(ENDIAN, file).ok()?;
    sections.section_by_name(ENDIAN, NAME)?.1.data(ENDIAN, file).ok()
}
