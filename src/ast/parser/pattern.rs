//! Patterns.

use super::{Parsed, Parser, Token};
use crate::ast::{Literal, Name, Pat, PatId, PatKind, TypeId};
use crate::diagnostics::Span;

impl Parser<'_> {
    pub(super) fn pattern(&mut self) -> Parsed<PatId> {
        self.pattern_with(Self::ty)
    }

    /// A pattern whose ascription, if any, is parsed by `ty`. In a `case` it ends before `->`.
    pub(super) fn pattern_with(&mut self, ty: fn(&mut Self) -> Parsed<TypeId>) -> Parsed<PatId> {
        self.nested(|parser| {
            let start = parser.span();
            let pat = match parser.peek() {
                Token::OpenAttr => {
                    let (attr, pat) = (parser.attr()?, parser.pattern_with(ty)?);
                    return Ok(parser.finish_pattern(start, PatKind::Attributed { attr, pat }));
                }
                Token::Constructor => {
                    let name = parser.constructor()?;
                    let payload = parser.repeated(Self::at_pattern_atom, Self::pattern_atom)?;
                    parser.finish_pattern(start, PatKind::Constructor { name, payload })
                }
                _ => parser.pattern_atom()?,
            };
            let ty = parser.after(Token::Colon, ty)?;
            Ok(parser.ascribed(start, pat, ty))
        })
    }

    pub(super) fn at_pattern_atom(&self) -> bool {
        let starts_compound = matches!(self.peek(), Token::OpenParen | Token::OpenBrace);
        let is_word = matches!(self.peek(), Token::Name | Token::Underscore | Token::Constructor);
        starts_compound || is_word || self.at_literal() || self.at_negative_number()
    }

    fn at_negative_number(&self) -> bool {
        self.text_at(0) == "-" && self.peek_at(1) == Token::Number
    }

    pub(super) fn pattern_atom(&mut self) -> Parsed<PatId> {
        let start = self.span();
        let kind = match self.peek() {
            Token::Name => PatKind::Name(self.take_name()),
            Token::OpenParen if self.at_operator_name() => PatKind::Name(self.bound_name()?),
            Token::OpenParen => match self.list(Token::CloseParen, Self::pattern)? {
                components if components.len() == 1 => return Ok(components[0]),
                components => PatKind::Tuple(components),
            },
            Token::OpenBrace => PatKind::Record(self.list(Token::CloseBrace, Self::field_pattern)?),
            Token::Constructor => {
                PatKind::Constructor { name: self.constructor()?, payload: Vec::new() }
            }
            _ if self.eat(Token::Underscore) => PatKind::Wildcard,
            _ if self.at_literal() => PatKind::Literal(self.literal()?),
            _ if self.at_negative_number() => {
                self.advance();
                PatKind::Literal(Literal::Number(self.number()?.negated()))
            }
            _ => return Err(self.unexpected("a pattern")),
        };
        Ok(self.finish_pattern(start, kind))
    }

    fn field_pattern(&mut self) -> Parsed<(Name, PatId)> {
        let (is_named, field) = (self.at(Token::Name), self.field()?);
        if !is_named || self.at(Token::Equals) {
            self.expect(Token::Equals, "`=`")?;
            return Ok((field, self.pattern()?));
        }
        let pat = self.finish_pattern(field.span, PatKind::Name(field.clone()));
        let ty = self.after(Token::Colon, Self::ty)?;
        let pat = self.ascribed(field.span, pat, ty);
        Ok((field, pat))
    }

    fn ascribed(&mut self, start: Span, pat: PatId, ty: Option<TypeId>) -> PatId {
        ty.map_or(pat, |ty| self.finish_pattern(start, PatKind::Ascribe { pat, ty }))
    }

    fn finish_pattern(&mut self, start: Span, kind: PatKind) -> PatId {
        self.file.pats.alloc(Pat { kind, span: self.since(start) })
    }
}
