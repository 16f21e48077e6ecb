//! A recursive-descent parser, with one function for each construct.
//!
//! An error abandons the declaration that it is in, and parsing goes on at the next one, so a
//! file reports at most one error for each. This file holds the cursor and the small pieces that
//! the whole grammar shares.

mod atom;
mod decl;
mod expr;
mod pattern;
mod stmt;
mod types;

use super::error::SyntaxError;
use super::lexer::{Token, stray_character, tokenize};
use super::{Attr, File, Intrinsics, MAX_HEIGHT, MAX_NESTING, Name, QualName};
use crate::diagnostics::{FileId, Span};

pub(super) fn parse_file(text: &str, source: FileId) -> Result<File, Vec<SyntaxError>> {
    let mut parser = Parser::new(text, source);
    if let Err(error) = parser.file_attrs() {
        return Err(vec![*error]);
    }
    parser.file.decls = parser.decls(Token::End);
    if parser.errors.is_empty() { Ok(parser.file) } else { Err(parser.errors) }
}

pub(super) fn parse_intrinsics(text: &str, source: FileId) -> Result<Intrinsics, Vec<SyntaxError>> {
    let mut parser = Parser::new(text, source);
    let specs = parser.specs(Token::End).map_err(|error| vec![*error])?;
    Ok(Intrinsics { specs, ast: parser.file })
}

/// Whether `text` is meant as declarations, rather than as an expression.
pub(crate) fn is_declarations(text: &str) -> bool {
    use Token::{Def, Entry, Import, Local, Module, Open, Type};
    let file = FileId::default();
    matches!(Parser::new(text, file).peek(), Def | Entry | Import | Local | Module | Open | Type)
        || parse_file(text, file).is_ok()
}

/// The error is boxed to keep the frames of deep recursion small.
type Parsed<T> = Result<T, Box<SyntaxError>>;

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(Token, Span)>,
    position: usize,
    file: File,
    errors: Vec<SyntaxError>,
    /// Whether recovery took the rest of the file, and with it what enclosing modules now lack.
    has_skipped_to_end: bool,
    /// How many constructs enclose the current one.
    nesting: u32,
    /// A bound on the height of the trees built so far for the current construct.
    height: u32,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, source: FileId) -> Self {
        let (tokens, file) = (tokenize(text, source), File::default());
        Self {
            text,
            tokens,
            position: 0,
            file,
            errors: Vec::new(),
            has_skipped_to_end: false,
            nesting: 0,
            height: 0,
        }
    }

    fn token_at(&self, ahead: usize) -> (Token, Span) {
        self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> Token {
        self.tokens[self.position].0
    }

    fn peek_at(&self, ahead: usize) -> Token {
        self.token_at(ahead).0
    }

    fn text_at(&self, ahead: usize) -> &'a str {
        &self.text[self.token_at(ahead).1.range()]
    }

    fn span(&self) -> Span {
        self.tokens[self.position].1
    }

    /// From `start` to the last token taken.
    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.position - 1].1)
    }

    /// Whether no white space comes before the token `ahead`.
    fn is_adjacent(&self, ahead: usize) -> bool {
        self.tokens[self.position + ahead - 1].1.end == self.token_at(ahead).1.start
    }

    fn at(&self, token: Token) -> bool {
        self.peek() == token
    }

    /// Takes a token, which must not be the last.
    fn advance(&mut self) -> Span {
        self.position += 1;
        self.tokens[self.position - 1].1
    }

    fn eat(&mut self, token: Token) -> bool {
        // Rust 1.95 miscompiles `position += usize::from(is_there)` when the caller branches on it.
        let is_there = self.at(token);
        if is_there {
            self.position += 1;
        }
        is_there
    }

    /// Takes a token that the grammar knows by its text: an operator or a contextual keyword.
    fn eat_text(&mut self, text: &str) -> bool {
        let is_there = self.text_at(0) == text;
        if is_there {
            self.position += 1;
        }
        is_there
    }

    fn expect(&mut self, token: Token, expected: &'static str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(self.unexpected(expected)) }
    }

    /// Like `expect`, and an error also points at `start`, saying `what` began there.
    fn expect_within(
        &mut self,
        token: Token,
        expected: &'static str,
        start: Span,
        what: &'static str,
    ) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(self.error(expected, Some((start, what)), None)) }
    }

    fn unexpected(&self, expected: &'static str) -> Box<SyntaxError> {
        self.error(expected, None, None)
    }

    fn error(
        &self,
        expected: &'static str,
        within: Option<(Span, &'static str)>,
        help: Option<&'static str>,
    ) -> Box<SyntaxError> {
        let (at, text) = (self.span(), self.text_at(0));
        Box::new(match (self.peek(), stray_character(text).or(text.chars().next())) {
            (Token::Unknown, _) if text.starts_with('"') => {
                SyntaxError::BadLiteral { problem: "this string has no closing quote".into(), at }
            }
            (Token::Unknown, Some(character)) => SyntaxError::UnknownCharacter { character, at },
            (token, _) => {
                let found = (token != Token::End).then(|| text.to_owned());
                SyntaxError::Unexpected { found, at, expected, within, help }
            }
        })
    }

    /// Runs `parse` one level deeper. Every cycle of the grammar passes through here.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == MAX_NESTING {
            return Err(Box::new(SyntaxError::TooDeep { at: self.span() }));
        }
        let siblings = std::mem::take(&mut self.height);
        self.nesting += 1;
        let parsed = parse(self);
        self.nesting -= 1;
        self.height = siblings.max(self.height + 1);
        parsed
    }

    /// Counts a node that a loop puts on top of those before it, as in `a + b + c`.
    fn extend_chain(&mut self) -> Parsed<()> {
        self.height += 1;
        if self.height > MAX_HEIGHT {
            return Err(Box::new(SyntaxError::TooDeep { at: self.span() }));
        }
        Ok(())
    }

    /// `parse` after `token`, if that comes next.
    fn after<T>(
        &mut self,
        token: Token,
        parse: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        self.eat(token).then(|| parse(self)).transpose()
    }

    /// Items for as long as the next token `starts` one.
    fn repeated<T>(
        &mut self,
        starts: impl Fn(&Self) -> bool,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while starts(self) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// From an opening bracket to its `close`: items between commas, with an optional last comma.
    fn list<T>(
        &mut self,
        close: Token,
        item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let open = self.advance();
        self.rest_of_list(open, close, Vec::new(), item)
    }

    fn rest_of_list<T>(
        &mut self,
        open: Span,
        close: Token,
        mut items: Vec<T>,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        while (items.is_empty() || self.eat(Token::Comma)) && !self.at(close) {
            items.push(item(self)?);
        }
        self.close(open, close)?;
        Ok(items)
    }

    fn close(&mut self, open: Span, close: Token) -> Parsed<()> {
        let expected = match close {
            Token::CloseParen => "`)`",
            Token::CloseBracket => "`]`",
            _ => "`}`",
        };
        self.expect_within(close, expected, open, "to close this")
    }

    /// Takes the next token as a name, whatever it is.
    fn take_name(&mut self) -> Name {
        Name { text: self.text_at(0).into(), span: self.advance() }
    }

    fn name(&mut self) -> Parsed<Name> {
        if self.at(Token::Name) { Ok(self.take_name()) } else { Err(self.unexpected("a name")) }
    }

    fn constructor(&mut self) -> Parsed<Name> {
        if !self.at(Token::Constructor) {
            return Err(self.unexpected("a constructor such as `#some`"));
        }
        Ok(Name { text: self.text_at(0)[1..].into(), span: self.advance() })
    }

    fn qualified_name(&mut self) -> Parsed<QualName> {
        let mut path = QualName::from(self.name()?);
        while self.at(Token::Dot) && self.peek_at(1) == Token::Name {
            self.advance();
            path.qualifiers.push(std::mem::replace(&mut path.name, self.take_name()));
        }
        Ok(path)
    }

    /// Whether `(+)` or the like comes next.
    fn at_operator_name(&self) -> bool {
        [0, 1, 2].map(|ahead| self.peek_at(ahead))
            == [Token::OpenParen, Token::Operator, Token::CloseParen]
    }

    /// A name, or an operator in parentheses.
    fn bound_name(&mut self) -> Parsed<Name> {
        if !self.at_operator_name() {
            return self.name();
        }
        self.advance();
        let name = self.take_name();
        self.advance();
        Ok(name)
    }

    /// A field's name or number.
    fn field(&mut self) -> Parsed<Name> {
        match self.peek() {
            Token::Name => Ok(self.take_name()),
            Token::Number => self.numbered_field(self.text_at(0)).inspect(|_| self.position += 1),
            _ => Err(self.unexpected("a field")),
        }
    }

    /// The field numbered `digits`, which are all or part of the next token.
    fn numbered_field(&self, digits: &str) -> Parsed<Name> {
        let number: u32 = digits.parse().map_err(|_| self.unexpected("a field"))?;
        Ok(Name { text: smol_str::format_smolstr!("{number}"), span: self.span() })
    }

    /// `#[attr]`
    fn attr(&mut self) -> Parsed<Attr> {
        let open = self.advance();
        let attr = self.attr_contents()?;
        self.close(open, Token::CloseBracket)?;
        Ok(attr)
    }

    fn attrs(&mut self) -> Parsed<Vec<Attr>> {
        self.repeated(|parser| parser.at(Token::OpenAttr), Self::attr)
    }

    fn attr_contents(&mut self) -> Parsed<Attr> {
        let name = if self.at(Token::Number) { self.take_name() } else { self.name()? };
        let mut args = Vec::new();
        if self.at(Token::OpenParen) {
            args = self.nested(|parser| parser.list(Token::CloseParen, Self::attr_contents))?;
        }
        Ok(Attr { name, args })
    }

    /// Unlike other attributes these change what a program means, so an unknown one is an error.
    fn file_attrs(&mut self) -> Parsed<()> {
        while self.at(Token::OpenFileAttr) {
            let start = self.span();
            if self.attr()?.to_string() != "results(fresh)" {
                return Err(Box::new(SyntaxError::UnknownFileAttribute { at: self.since(start) }));
            }
            self.file.fresh_results = true;
        }
        Ok(())
    }
}
