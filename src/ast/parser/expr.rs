//! Expressions other than atoms: operators by precedence climbing, and the keyword forms.

use super::{Parsed, Parser, Token};
use crate::ast::*;
use crate::diagnostics::Span;

/// How tightly an infix construct binds, from loosest to tightest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Loosest,
    Range,
    Backtick,
    With,
    PipeRight,
    PipeLeft,
    Or,
    And,
    Comparison,
    Bitwise,
    Shift,
    Sum,
    Product,
    Power,
}

impl Precedence {
    /// An operator binds like the longest built-in one that it starts with.
    fn of_operator(symbol: &str) -> Self {
        match symbol.as_bytes() {
            [b'|', b'>', ..] => Self::PipeRight,
            [b'<', b'|', ..] => Self::PipeLeft,
            [b'|', b'|', ..] => Self::Or,
            [b'&', b'&', ..] => Self::And,
            [b'<', b'<', ..] | [b'>', b'>', ..] => Self::Shift,
            [b'*', b'*', ..] => Self::Power,
            [b'&' | b'^' | b'|', ..] => Self::Bitwise,
            [b'+' | b'-', ..] => Self::Sum,
            [b'*' | b'/' | b'%', ..] => Self::Product,
            _ => Self::Comparison,
        }
    }
}

impl Parser<'_> {
    pub(super) fn expr(&mut self) -> Parsed<ExprId> {
        let start = self.span();
        let mut expr = self.unascribed()?;
        loop {
            let kind = if self.eat(Token::Colon) {
                ExprKind::Ascribe { expr, ty: self.ty()? }
            } else if self.eat(Token::Coerce) {
                ExprKind::Coerce { expr, ty: self.ty()? }
            } else {
                return Ok(expr);
            };
            self.extend_chain()?;
            expr = self.finish_expr(start, kind);
        }
    }

    /// An expression that ends before any `:`, as in a slice.
    pub(super) fn unascribed(&mut self) -> Parsed<ExprId> {
        self.tighter_than(Precedence::Loosest)
    }

    fn tighter_than(&mut self, floor: Precedence) -> Parsed<ExprId> {
        self.nested(|parser| {
            let start = parser.span();
            let mut left = parser.operand()?;
            while let Some(precedence) = parser.infix_precedence().filter(|&next| next > floor) {
                let kind = match precedence {
                    Precedence::Range => parser.range(left)?,
                    Precedence::With => parser.update(left)?,
                    _ => {
                        // Only `<|` groups to the right.
                        let is_pipe_left = precedence == Precedence::PipeLeft;
                        let floor = if is_pipe_left { Precedence::PipeRight } else { precedence };
                        let op = parser.infix_operator()?;
                        ExprKind::Binary { op, left, right: parser.tighter_than(floor)? }
                    }
                };
                parser.extend_chain()?;
                left = parser.finish_expr(start, kind);
            }
            Ok(left)
        })
    }

    fn infix_precedence(&self) -> Option<Precedence> {
        match self.peek() {
            Token::DotDot | Token::Through | Token::UpTo | Token::DownTo => Some(Precedence::Range),
            Token::With => Some(Precedence::With),
            token => {
                // An operator before `)` belongs to a section.
                let length =
                    self.infix_length().filter(|&n| self.peek_at(n) != Token::CloseParen)?;
                Some(match token {
                    Token::Backtick => Precedence::Backtick,
                    _ => Precedence::of_operator(self.text_at(length - 1)),
                })
            }
        }
    }

    /// The number of tokens in the `+`, `m.+` or `` `m.f` `` that comes next, if one does.
    pub(super) fn infix_length(&self) -> Option<usize> {
        let is_quoted = self.at(Token::Backtick);
        let mut ahead = usize::from(is_quoted);
        while self.peek_at(ahead) == Token::Name && self.peek_at(ahead + 1) == Token::Dot {
            ahead += 2;
        }
        if is_quoted {
            Some(ahead + 2)
        } else {
            (self.peek_at(ahead) == Token::Operator).then_some(ahead + 1)
        }
    }

    /// Takes the operator that `infix_length` has found.
    pub(super) fn infix_operator(&mut self) -> Parsed<QualName> {
        if self.eat(Token::Backtick) {
            let name = self.qualified_name()?;
            self.expect(Token::Backtick, "a backtick")?;
            return Ok(name);
        }
        let mut qualifiers = Vec::new();
        while self.at(Token::Name) {
            qualifiers.push(self.take_name());
            self.advance();
        }
        Ok(QualName { qualifiers, name: self.take_name() })
    }

    fn range(&mut self, start: ExprId) -> Parsed<ExprKind> {
        let second = self.after(Token::DotDot, |parser| parser.tighter_than(Precedence::Range))?;
        let kind = match self.peek() {
            Token::Through => RangeKind::Inclusive,
            Token::UpTo => RangeKind::UpTo,
            Token::DownTo => RangeKind::DownTo,
            _ => {
                let help = "write `a..<b` to leave `b` out of a range, and `a...b` to include it";
                return Err(self.error("`...`, `..<` or `..>`", None, Some(help)));
            }
        };
        self.advance();
        Ok(ExprKind::Range { start, second, end: self.tighter_than(Precedence::Range)?, kind })
    }

    fn update(&mut self, base: ExprId) -> Parsed<ExprKind> {
        self.advance();
        let mut path = Vec::new();
        match self.peek() {
            Token::OpenBracket => {}
            // The fields of `with 0.1` are one token.
            Token::Number => {
                for digits in self.text_at(0).split('.') {
                    path.push(Step::Field(self.numbered_field(digits)?));
                }
                self.advance();
            }
            _ => path.push(Step::Field(self.field()?)),
        }
        path.extend(self.path()?);
        self.expect(Token::Equals, "`=`")?;
        Ok(ExprKind::Update { base, path, value: self.tighter_than(Precedence::With)? })
    }

    /// An application, or a form that starts with a keyword or a prefix operator.
    fn operand(&mut self) -> Parsed<ExprId> {
        let start = self.span();
        let kind = match self.peek() {
            Token::Let => self.let_chain()?,
            Token::If => self.conditional()?,
            Token::Loop => self.loop_expr()?,
            Token::Match => self.match_expr()?,
            Token::Backslash => self.lambda()?,
            Token::Do if self.peek_at(1) == Token::OpenBrace => self.do_block()?,
            Token::OpenAttr => ExprKind::Attributed { attr: self.attr()?, expr: self.expr()? },
            Token::Constructor => {
                ExprKind::Constructor { name: self.constructor()?, payload: self.arguments()? }
            }
            Token::Assert => {
                self.advance();
                ExprKind::Assert { condition: self.atom()?, body: self.expr()? }
            }
            Token::Operator if self.eat_text("!") => ExprKind::Not(self.nested(Self::operand)?),
            Token::Operator if self.eat_text("-") => return self.negation(start),
            _ => match (self.atom()?, self.arguments()?) {
                (atom, args) if args.is_empty() => return Ok(atom),
                (function, args) => ExprKind::Apply { function, args },
            },
        };
        Ok(self.finish_expr(start, kind))
    }

    /// The sign joins a number, so that the least value of a type is a literal.
    fn negation(&mut self, start: Span) -> Parsed<ExprId> {
        let (is_bare, operand) = (self.at(Token::Number), self.nested(Self::operand)?);
        let span = self.since(start);
        match &self.file[operand].kind {
            ExprKind::Literal(Literal::Number(number))
                if is_bare && !number.suffix().is_some_and(|ty| ty.is_unsigned()) =>
            {
                let kind = ExprKind::Literal(Literal::Number(number.negated()));
                self.file[operand] = Expr { kind, span };
                Ok(operand)
            }
            _ => Ok(self.finish_expr(start, ExprKind::Negate(operand))),
        }
    }

    fn arguments(&mut self) -> Parsed<Vec<ExprId>> {
        let mut args = self.repeated(Self::at_argument, Self::atom)?;
        if self.at(Token::Backslash) {
            args.push(self.nested(Self::operand)?);
        }
        Ok(args)
    }

    fn let_chain(&mut self) -> Parsed<ExprKind> {
        let mut bindings = Vec::new();
        while self.at(Token::Let) {
            let start = self.advance();
            bindings.push(Binding { kind: self.binding()?, span: self.since(start) });
            if !self.at(Token::Let) {
                self.expect_within(Token::In, "`in`", start, "this `let` has no body")?;
            }
        }
        Ok(ExprKind::Let { bindings, body: self.expr()? })
    }

    /// What follows `let`.
    pub(super) fn binding(&mut self) -> Parsed<BindingKind> {
        if self.place_length().is_some_and(|n| n > 1 && self.peek_at(n) == Token::Equals) {
            let (name, path) = (self.take_name(), self.path()?);
            self.expect(Token::Equals, "`=`")?;
            return Ok(BindingKind::Update { name, path, value: self.expr()? });
        }
        let after_name = self.peek_at(if self.at_operator_name() { 3 } else { 1 });
        let is_named = self.at(Token::Name) || self.at_operator_name();
        if is_named && !matches!(after_name, Token::Equals | Token::Colon) {
            let function = self.function()?;
            if function.params.is_empty() {
                let (found, at) = (Some(function.name.to_string()), function.name.span);
                let (expected, help) = ("a function with parameters", None);
                let error =
                    error::SyntaxError::Unexpected { found, at, expected, within: None, help };
                return Err(Box::new(error));
            }
            return Ok(BindingKind::Function(function));
        }
        let (sizes, pat) = (self.size_binders()?, self.pattern()?);
        self.expect(Token::Equals, "`=`")?;
        Ok(BindingKind::Value { sizes, pat, value: self.expr()? })
    }

    fn conditional(&mut self) -> Parsed<ExprKind> {
        let (start, condition) = (self.advance(), self.expr()?);
        self.expect_within(Token::Then, "`then`", start, "for this `if`")?;
        let then = self.expr()?;
        self.expect_within(Token::Else, "`else`", start, "for this `if`")?;
        Ok(ExprKind::If { condition, then, otherwise: self.expr()? })
    }

    fn loop_expr(&mut self) -> Parsed<ExprKind> {
        self.advance();
        let (pat, init) = (self.pattern()?, self.after(Token::Equals, Self::expr)?);
        Ok(ExprKind::Loop { pat, init, form: self.loop_form()?, body: self.expr()? })
    }

    /// From `for` or `while` to `do`.
    pub(super) fn loop_form(&mut self) -> Parsed<LoopForm> {
        let start = self.span();
        let form = if self.eat(Token::While) {
            LoopForm::While(self.expr()?)
        } else {
            self.expect(Token::For, "`for` or `while`")?;
            if matches!(self.peek(), Token::Name | Token::Underscore) && self.text_at(1) == "<" {
                let counter = self.take_name();
                self.advance();
                LoopForm::For { counter, bound: self.expr()? }
            } else {
                let pat = self.pattern()?;
                self.expect(Token::In, "`<` or `in`")?;
                LoopForm::ForIn { pat, array: self.expr()? }
            }
        };
        self.expect_within(Token::Do, "`do`", start, "for this loop")?;
        Ok(form)
    }

    fn match_expr(&mut self) -> Parsed<ExprKind> {
        self.advance();
        let (scrutinee, mut cases) = (self.expr()?, Vec::new());
        while cases.is_empty() || self.at(Token::Case) {
            self.expect(Token::Case, "`case`")?;
            let pat = self.pattern_with(Self::type_term)?;
            self.expect(Token::Arrow, "`->`")?;
            cases.push((pat, self.expr()?));
        }
        Ok(ExprKind::Match { scrutinee, cases })
    }

    fn lambda(&mut self) -> Parsed<ExprKind> {
        self.advance();
        let mut params = vec![self.pattern_atom()?];
        params.extend(self.repeated(Self::at_pattern_atom, Self::pattern_atom)?);
        let result = self.after(Token::Colon, Self::type_term)?;
        self.expect(Token::Arrow, "`->`")?;
        Ok(ExprKind::Lambda { params, result, body: self.expr()? })
    }

    pub(super) fn finish_expr(&mut self, start: Span, kind: ExprKind) -> ExprId {
        self.file.exprs.alloc(Expr { kind, span: self.since(start) })
    }
}
