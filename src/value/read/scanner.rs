//! Splits a stream into the tokens of the textual format, and keeps track of the place.

use std::io::{BufRead, BufReader, Read};

use crate::value::{Place, Problem};

/// No number is this long, and it stops a stream without white space from filling memory.
const MAX_WORD: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Token {
    /// One of `[](){},`.
    Mark(u8),
    /// Any other run of characters.
    Word,
    /// A string with its quotes.
    Quoted,
    /// The `b` that starts a binary value.
    Binary,
    End,
}

pub(super) struct Scanner<R> {
    input: BufReader<R>,
    /// The bytes of the last token.
    token: Vec<u8>,
    start: Cursor,
    cursor: Cursor,
    /// Lines mean nothing after binary data.
    has_binary: bool,
}

/// A position, counted from zero.
#[derive(Clone, Copy, Default)]
struct Cursor {
    offset: u64,
    line: u64,
    line_offset: u64,
}

impl<R: Read> Scanner<R> {
    pub(super) fn new(input: R) -> Self {
        let (input, start) = (BufReader::with_capacity(1 << 16, input), Cursor::default());
        Self { input, token: Vec::new(), start, cursor: start, has_binary: false }
    }

    pub(super) fn place(&self) -> Place {
        let Cursor { offset, line, line_offset } = self.start;
        if self.has_binary {
            Place::Byte(offset)
        } else {
            Place::Text { line: line + 1, column: offset - line_offset + 1 }
        }
    }

    /// How many bytes have been taken.
    pub(super) fn offset(&self) -> usize {
        self.cursor.offset as usize
    }

    pub(super) fn text(&self) -> Result<&str, Problem> {
        str::from_utf8(&self.token).map_err(|_| Problem::NotUtf8)
    }

    /// Takes the next token, after any white space, comments and byte-order marks.
    pub(super) fn next(&mut self) -> Result<Token, Problem> {
        loop {
            self.token.clear();
            self.start = self.cursor;
            let Some(first) = self.peek()? else { return Ok(Token::End) };
            self.take(first);
            match first {
                b'\n' => {
                    (self.cursor.line, self.cursor.line_offset) =
                        (self.cursor.line + 1, self.cursor.offset)
                }
                _ if first.is_ascii_whitespace() => {}
                _ if is_mark(first) => return Ok(Token::Mark(first)),
                b'"' => return self.quoted(),
                b'b' if self.peek()?.is_none_or(|next| next < b'\t') => {
                    self.has_binary = true;
                    return Ok(Token::Binary);
                }
                _ if self.word()? => return Ok(Token::Word),
                _ => {}
            }
        }
    }

    /// Takes the rest of a word, and a comment that touches it. Tells whether there was a word.
    fn word(&mut self) -> Result<bool, Problem> {
        while let Some(byte) =
            self.take_plain()?.filter(|&byte| !byte.is_ascii_whitespace() && !is_mark(byte))
        {
            self.take(byte);
            if self.token.ends_with(b"--") {
                let length = self.token.len() - 2;
                while let Some(byte) = self.peek()?.filter(|byte| !b"\r\n".contains(byte)) {
                    self.take(byte);
                }
                self.text()?;
                self.token.truncate(length);
                return Ok(length > 0);
            }
            if self.token == "\u{FEFF}".as_bytes() {
                self.cursor.line_offset += 3;
                return Ok(false);
            }
            if self.token.len() > MAX_WORD {
                return Err(Problem::Malformed {
                    expected: "a value",
                    found: "an endless word".into(),
                });
            }
        }
        Ok(true)
    }

    fn quoted(&mut self) -> Result<Token, Problem> {
        let mut is_escaped = false;
        while let Some(byte) = self.peek()?.filter(|&byte| byte != b'\n') {
            self.take(byte);
            if byte == b'"' && !is_escaped {
                return Ok(Token::Quoted);
            }
            is_escaped = byte == b'\\' && !is_escaped;
        }
        Err(Problem::Malformed { expected: "`\"`", found: "the end of the line".into() })
    }

    /// Appends up to `length` bytes as they are, and tells how many there were.
    pub(super) fn raw(&mut self, length: usize, bytes: &mut Vec<u8>) -> Result<usize, Problem> {
        let found = self.input.by_ref().take(length as u64).read_to_end(bytes)?;
        self.cursor.offset += found as u64;
        Ok(found)
    }

    /// Takes the letters and digits that have arrived in one step, and peeks at what follows.
    fn take_plain(&mut self) -> Result<Option<u8>, Problem> {
        let arrived = self.input.buffer();
        let length = arrived.iter().take_while(|&&byte| byte.is_ascii_alphanumeric()).count();
        self.token.extend_from_slice(&arrived[..length]);
        self.input.consume(length);
        self.cursor.offset += length as u64;
        self.peek()
    }

    #[inline]
    fn peek(&mut self) -> Result<Option<u8>, Problem> {
        match self.input.buffer() {
            [] => Ok(self.input.fill_buf()?.first().copied()),
            [first, ..] => Ok(Some(*first)),
        }
    }

    fn take(&mut self, byte: u8) {
        self.token.push(byte);
        self.input.consume(1);
        self.cursor.offset += 1;
    }
}

fn is_mark(byte: u8) -> bool {
    matches!(byte, b'[' | b']' | b'(' | b')' | b'{' | b'}' | b',')
}
