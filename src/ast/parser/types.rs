//! Types and type parameters.

use super::{Parsed, Parser, Token};
use crate::ast::{Liftedness, Name, Size, Type, TypeArg, TypeId, TypeKind, TypeParam};
use crate::diagnostics::Span;

impl Parser<'_> {
    pub(super) fn ty(&mut self) -> Parsed<TypeId> {
        let start = self.span();
        let (name, param) = if self.at_named_param() {
            self.advance();
            let name = self.take_name();
            self.advance();
            let param = self.nested(Self::ty)?;
            self.close(start, Token::CloseParen)?;
            (Some(name), param)
        } else if self.at(Token::Question) {
            return self.existential(Self::ty);
        } else {
            (None, self.type_term()?)
        };
        if name.is_none() && !self.at(Token::Arrow) {
            return Ok(param);
        }
        self.expect(Token::Arrow, "`->`")?;
        let result = self.nested(Self::ty)?;
        Ok(self.finish_type(start, TypeKind::Function { name, param, result }))
    }

    /// Whether `(name:` comes next.
    pub(super) fn at_named_param(&self) -> bool {
        [0, 1, 2].map(|ahead| self.peek_at(ahead)) == [Token::OpenParen, Token::Name, Token::Colon]
    }

    /// A type that ends before any `->`.
    pub(super) fn type_term(&mut self) -> Parsed<TypeId> {
        self.nested(|parser| {
            let start = parser.span();
            let kind = match parser.peek() {
                Token::Constructor => parser.sum_type()?,
                Token::Question => return parser.existential(Self::type_term),
                Token::Name => {
                    let name = parser.qualified_name()?;
                    TypeKind::Name {
                        name,
                        args: parser.repeated(Self::at_type_atom, Self::type_arg)?,
                    }
                }
                _ if parser.eat_text("*") => TypeKind::Unique(parser.type_term()?),
                _ if parser.eat(Token::At) => TypeKind::Aliasing(parser.type_term()?),
                _ => return parser.type_atom(),
            };
            Ok(parser.finish_type(start, kind))
        })
    }

    fn existential(&mut self, body: fn(&mut Self) -> Parsed<TypeId>) -> Parsed<TypeId> {
        let start = self.advance();
        if !self.at(Token::OpenBracket) {
            return Err(self.unexpected("a size such as `[n]`"));
        }
        let sizes = self.size_binders()?;
        self.expect(Token::Dot, "`.`")?;
        let body = self.nested(body)?;
        Ok(self.finish_type(start, TypeKind::Exists { sizes, body }))
    }

    fn sum_type(&mut self) -> Parsed<TypeKind> {
        let mut constructors = Vec::new();
        while constructors.is_empty() || self.eat_text("|") {
            let name = self.constructor()?;
            constructors.push((name, self.repeated(Self::at_type_atom, Self::type_atom)?));
        }
        Ok(TypeKind::Sum(constructors))
    }

    fn at_type_atom(&self) -> bool {
        matches!(
            self.peek(),
            Token::Name | Token::OpenParen | Token::OpenBrace | Token::OpenBracket
        )
    }

    fn type_arg(&mut self) -> Parsed<TypeArg> {
        if self.at(Token::OpenBracket) {
            self.size().map(TypeArg::Size)
        } else {
            self.type_atom().map(TypeArg::Type)
        }
    }

    fn type_atom(&mut self) -> Parsed<TypeId> {
        let start = self.span();
        let kind = match self.peek() {
            Token::Name => TypeKind::Name { name: self.qualified_name()?, args: Vec::new() },
            Token::OpenBracket => {
                TypeKind::Array { size: self.size()?, element: self.type_term()? }
            }
            Token::OpenParen => match self.list(Token::CloseParen, Self::ty)? {
                components if components.len() == 1 => return Ok(components[0]),
                components => TypeKind::Tuple(components),
            },
            Token::OpenBrace => TypeKind::Record(self.list(Token::CloseBrace, |parser| {
                let field = parser.field()?;
                parser.expect(Token::Colon, "`:`")?;
                Ok((field, parser.ty()?))
            })?),
            _ => return Err(self.unexpected("a type")),
        };
        Ok(self.finish_type(start, kind))
    }

    fn size(&mut self) -> Parsed<Size> {
        let open = self.advance();
        let expr = if self.at(Token::CloseBracket) { None } else { Some(self.expr()?) };
        self.close(open, Token::CloseBracket)?;
        Ok(Size { expr, span: self.since(open) })
    }

    fn finish_type(&mut self, start: Span, kind: TypeKind) -> TypeId {
        self.file.types.alloc(Type { kind, span: self.since(start) })
    }

    pub(super) fn type_params(&mut self) -> Parsed<Vec<TypeParam>> {
        let starts = |parser: &Self| matches!(parser.peek(), Token::OpenBracket | Token::Quote);
        self.repeated(starts, |parser| {
            if !parser.eat(Token::Quote) {
                return parser.size_binder().map(TypeParam::Size);
            }
            let liftedness = parser.liftedness();
            Ok(TypeParam::Type(parser.name()?, liftedness))
        })
    }

    /// `[n] [m] ...`
    pub(super) fn size_binders(&mut self) -> Parsed<Vec<Name>> {
        self.repeated(|parser| parser.at(Token::OpenBracket), Self::size_binder)
    }

    fn size_binder(&mut self) -> Parsed<Name> {
        let (open, name) = (self.advance(), self.name()?);
        self.close(open, Token::CloseBracket)?;
        Ok(name)
    }

    pub(super) fn liftedness(&mut self) -> Liftedness {
        if self.eat(Token::Tilde) {
            Liftedness::SizeLifted
        } else if self.eat_text("^") {
            Liftedness::Lifted
        } else {
            Liftedness::Unlifted
        }
    }
}
