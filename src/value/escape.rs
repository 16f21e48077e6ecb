//! Escape sequences, which strings in source code and in values share.

/// The text between the quotes of a string or character literal, or `None` if an escape is bad.
pub(crate) fn unescape(literal: &str) -> Option<String> {
    let mut rest = &literal[1..literal.len() - 1];
    let mut text = String::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        text.push_str(plain);
        let (character, after) = match escape.as_bytes().first()? {
            b'0'..=b'9' => code_point(escape, 10)?,
            b'o' => code_point(&escape[1..], 8)?,
            b'x' => code_point(&escape[1..], 16)?,
            // Ends a numeric escape that a digit follows.
            b'&' => (None, &escape[1..]),
            b'A'..=b'Z' => control_character(escape)?,
            &letter => {
                let position = br#"abfnrtv\"'"#.iter().position(|&known| known == letter)?;
                (Some(b"\x07\x08\x0C\n\r\t\x0B\\\"'"[position].into()), &escape[1..])
            }
        };
        text.extend(character);
        rest = after;
    }
    Some(text + rest)
}

fn code_point(text: &str, radix: u32) -> Option<(Option<char>, &str)> {
    let rest = text.trim_start_matches(|c: char| c.is_digit(radix));
    let code = u32::from_str_radix(&text[..text.len() - rest.len()], radix).ok()?;
    Some((Some(char::from_u32(code)?), rest))
}

/// A character by its ASCII name, as in `\ESC`.
fn control_character(text: &str) -> Option<(Option<char>, &str)> {
    const NAMES: &str = "NUL SOH STX ETX EOT ENQ ACK BEL BS HT LF VT FF CR SO SI \
                         DLE DC1 DC2 DC3 DC4 NAK SYN ETB CAN EM SUB ESC FS GS RS US SP";
    let mut named = NAMES.split(' ').zip('\0'..).chain([("DEL", '\x7F')]);
    named.find_map(|(name, character)| Some((Some(character), text.strip_prefix(name)?)))
}
