//! The expressions that can be arguments: literals, names and bracketed forms, with any fields
//! and indices after them.

use itertools::Itertools;
use smol_str::{SmolStr, format_smolstr};

use super::{Parsed, Parser, SyntaxError, Token};
use crate::ast::*;
use crate::value::unescape;

impl Parser<'_> {
    pub(super) fn atom(&mut self) -> Parsed<ExprId> {
        let start = self.span();
        let mut base = self.primary()?;
        // After a space, `[` starts an argument.
        while self.at_step() && (!self.at(Token::OpenBracket) || self.is_adjacent(0)) {
            let step = self.step()?;
            self.extend_chain()?;
            base = self.finish_expr(start, ExprKind::Access { base, step });
        }
        Ok(base)
    }

    pub(super) fn at_argument(&self) -> bool {
        match self.peek() {
            Token::Name => self.infix_length().is_none(),
            Token::OpenParen | Token::OpenBracket | Token::OpenBrace => true,
            Token::String | Token::Constructor | Token::Hole => true,
            _ => self.at_literal(),
        }
    }

    fn primary(&mut self) -> Parsed<ExprId> {
        let start = self.span();
        let kind = match self.peek() {
            Token::Name => {
                let name = self.qualified_name()?;
                if self.at(Token::Dot) && self.peek_at(1) == Token::OpenParen {
                    self.advance();
                    ExprKind::Open { module: name, body: self.parenthesised()? }
                } else {
                    ExprKind::Name(name)
                }
            }
            Token::OpenParen => return self.parenthesised(),
            Token::OpenBracket => ExprKind::Array(self.list(Token::CloseBracket, Self::expr)?),
            Token::OpenBrace => ExprKind::Record(self.list(Token::CloseBrace, Self::field_expr)?),
            Token::String => ExprKind::String(self.quoted()?),
            Token::Constructor => {
                ExprKind::Constructor { name: self.constructor()?, payload: Vec::new() }
            }
            Token::DotNumber => ExprKind::Literal(Literal::Number(self.number()?)),
            _ if self.at_literal() => ExprKind::Literal(self.literal()?),
            _ if self.eat(Token::Hole) => ExprKind::Hole,
            _ => return Err(self.unexpected("an expression")),
        };
        Ok(self.finish_expr(start, kind))
    }

    /// A tuple, a section, or an expression in parentheses.
    fn parenthesised(&mut self) -> Parsed<ExprId> {
        let open = self.advance();
        let is_prefix =
            matches!(self.text_at(0), "-" | "!") && self.peek_at(1) != Token::CloseParen;
        let kind = if self.at(Token::CloseParen) {
            ExprKind::Tuple(Vec::new())
        } else if self.at_step() && !self.at(Token::OpenBracket) {
            ExprKind::AccessSection(self.path()?)
        } else if self.infix_length().is_some() && !is_prefix {
            match self.infix_operator()? {
                op if self.at(Token::CloseParen) => ExprKind::Name(op),
                op => ExprKind::RightSection { op, right: self.unascribed()? },
            }
        } else {
            let first = self.expr()?;
            if self.infix_length().is_none() {
                let components =
                    self.rest_of_list(open, Token::CloseParen, vec![first], Self::expr)?;
                return Ok(match components.len() {
                    1 => first,
                    _ => self.finish_expr(open, ExprKind::Tuple(components)),
                });
            }
            ExprKind::LeftSection { op: self.infix_operator()?, left: first }
        };
        self.close(open, Token::CloseParen)?;
        Ok(self.finish_expr(open, kind))
    }

    fn field_expr(&mut self) -> Parsed<(Name, ExprId)> {
        let (is_named, field) = (self.at(Token::Name), self.field()?);
        let value = if is_named && matches!(self.peek(), Token::Comma | Token::CloseBrace) {
            self.finish_expr(field.span, ExprKind::Name(field.clone().into()))
        } else {
            self.expect(Token::Equals, "`=`")?;
            self.expr()?
        };
        Ok((field, value))
    }

    fn at_step(&self) -> bool {
        matches!(self.peek(), Token::Dot | Token::DotNumber | Token::OpenBracket)
    }

    /// Any number of fields and indices.
    pub(super) fn path(&mut self) -> Parsed<Vec<Step>> {
        self.repeated(Self::at_step, Self::step)
    }

    /// The number of tokens in the name and path that come next, if a name does.
    pub(super) fn place_length(&self) -> Option<usize> {
        let (mut ahead, mut depth) = (1, 0);
        while self.at(Token::Name) {
            match self.peek_at(ahead) {
                Token::OpenBracket | Token::OpenAttr => depth += 1,
                Token::CloseBracket if depth > 0 => depth -= 1,
                Token::End => break,
                Token::Dot | Token::DotNumber => {}
                _ if depth > 0 || self.peek_at(ahead - 1) == Token::Dot => {}
                _ => return Some(ahead),
            }
            ahead += 1;
        }
        None
    }

    fn step(&mut self) -> Parsed<Step> {
        if self.at(Token::DotNumber) {
            let field = self.numbered_field(&self.text_at(0)[1..])?;
            self.advance();
            return Ok(Step::Field(field));
        }
        self.eat(Token::Dot);
        if self.at(Token::OpenBracket) {
            self.list(Token::CloseBracket, Self::subscript).map(Step::Index)
        } else {
            self.field().map(Step::Field)
        }
    }

    fn subscript(&mut self) -> Parsed<Subscript> {
        let start = if self.at(Token::Colon) { None } else { Some(self.unascribed()?) };
        if let (Some(index), false) = (start, self.eat(Token::Colon)) {
            return Ok(Subscript::At(index));
        }
        let (end, stride) = (self.slice_part()?, self.after(Token::Colon, Self::slice_part)?);
        Ok(Subscript::Slice { start, end, stride: stride.flatten() })
    }

    fn slice_part(&mut self) -> Parsed<Option<ExprId>> {
        match self.peek() {
            Token::Colon | Token::Comma | Token::CloseBracket => Ok(None),
            _ => self.unascribed().map(Some),
        }
    }

    pub(super) fn at_literal(&self) -> bool {
        matches!(self.peek(), Token::Number | Token::Char | Token::True | Token::False)
    }

    pub(super) fn literal(&mut self) -> Parsed<Literal> {
        match self.peek() {
            Token::Number => self.number().map(Literal::Number),
            Token::Char => {
                let at = self.span();
                let character = self.quoted()?.chars().exactly_one().map_err(|_| {
                    let problem = "a character literal holds exactly one character".into();
                    SyntaxError::BadLiteral { problem, at }
                })?;
                let code = Number::try_from(format_smolstr!("{}", u32::from(character)));
                Ok(Literal::Number(code.expect("a code point is a number")))
            }
            token => {
                self.advance();
                Ok(Literal::Bool(token == Token::True))
            }
        }
    }

    pub(super) fn number(&mut self) -> Parsed<Number> {
        let (text, at) = (SmolStr::new(self.text_at(0)), self.advance());
        Number::try_from(text).map_err(|problem| Box::new(SyntaxError::BadLiteral { problem, at }))
    }

    /// The contents of the string or character literal that comes next.
    pub(super) fn quoted(&mut self) -> Parsed<String> {
        let (literal, at) = (self.text_at(0), self.advance());
        let problem = || "this literal has an unknown escape sequence".into();
        unescape(literal)
            .ok_or_else(|| Box::new(SyntaxError::BadLiteral { problem: problem(), at }))
    }
}
