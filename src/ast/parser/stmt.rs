//! `do` blocks and their statements.
//!
//! `var`, `break`, `continue` and `return` are ordinary names to the lexer, and keywords only
//! at the start of a statement.

use super::{Parsed, Parser, SyntaxError, Token};
use crate::ast::{ExprKind, Stmt, StmtId, StmtKind};

/// Whether `break` and `continue` have a loop to act on.
#[derive(Clone, Copy, PartialEq)]
enum Enclosure {
    Block,
    Loop,
}

const RESULT_HELP: &str =
    "a `do` block ends in its value; put one that starts with `if`, `let` or `{` in parentheses";

impl Parser<'_> {
    pub(super) fn do_block(&mut self) -> Parsed<ExprKind> {
        self.advance();
        let open = self.advance();
        let stmts = self.repeated(Self::at_stmt, |parser| parser.stmt(Enclosure::Block))?;
        if matches!(self.peek(), Token::CloseBrace | Token::OpenBrace) {
            return Err(self.error("the block's value", None, Some(RESULT_HELP)));
        }
        let result = self.expr()?;
        if self.at(Token::Equals) {
            return Err(self.error("`:=` or `}`", None, Some("assign to a `var` with `:=`")));
        }
        self.close(open, Token::CloseBrace)?;
        Ok(ExprKind::Do { stmts, result })
    }

    fn at_stmt(&self) -> bool {
        matches!(self.peek(), Token::Let | Token::If | Token::For | Token::While)
            || matches!(self.text_at(0), "var" | "break" | "continue" | "return")
            || self.place_length().is_some_and(|length| self.peek_at(length) == Token::Assign)
    }

    fn stmt(&mut self, enclosure: Enclosure) -> Parsed<StmtId> {
        let start = self.span();
        let kind = self.nested(|parser| match parser.peek() {
            Token::For | Token::While => Ok(StmtKind::Loop {
                form: parser.loop_form()?,
                body: parser.body(Enclosure::Loop)?,
            }),
            Token::If => {
                let (_, condition) = (parser.advance(), parser.expr()?);
                parser.expect_within(Token::Then, "`then`", start, "for this `if`")?;
                let then = parser.body(enclosure)?;
                let otherwise = parser.after(Token::Else, |parser| parser.body(enclosure))?;
                Ok(StmtKind::If { condition, then, otherwise: otherwise.unwrap_or_default() })
            }
            _ => {
                let kind = parser.simple_stmt(enclosure)?;
                if parser.at(Token::In) {
                    return Err(parser.error("`;`", None, Some(RESULT_HELP)));
                }
                parser.expect_within(Token::Semicolon, "`;`", start, "to end this statement")?;
                Ok(kind)
            }
        })?;
        Ok(self.file.stmts.alloc(Stmt { kind, span: self.since(start) }))
    }

    /// A statement that ends in `;`, without it.
    fn simple_stmt(&mut self, enclosure: Enclosure) -> Parsed<StmtKind> {
        let at = self.span();
        for (keyword, jump) in [("break", StmtKind::Break), ("continue", StmtKind::Continue)] {
            if self.eat_text(keyword) {
                return match enclosure {
                    Enclosure::Loop => Ok(jump),
                    Enclosure::Block => Err(Box::new(SyntaxError::JumpOutsideLoop { keyword, at })),
                };
            }
        }
        if self.eat(Token::Let) {
            self.binding().map(StmtKind::Let)
        } else if self.eat_text("return") {
            self.expr().map(StmtKind::Return)
        } else if self.eat_text("var") {
            let (name, ty) = (self.name()?, self.after(Token::Colon, Self::ty)?);
            self.expect(Token::Equals, "`=`")?;
            Ok(StmtKind::Var { name, ty, value: self.expr()? })
        } else {
            let next = self.place_length().map(|length| self.peek_at(length));
            if !matches!(next, Some(Token::Assign | Token::Equals)) {
                return Err(self.error("a statement", None, Some(RESULT_HELP)));
            }
            let (name, path) = (self.take_name(), self.path()?);
            self.expect(Token::Assign, "`:=`")?;
            Ok(StmtKind::Assign { name, path, value: self.expr()? })
        }
    }

    /// One statement, or any number in braces.
    fn body(&mut self, enclosure: Enclosure) -> Parsed<Vec<StmtId>> {
        let open = self.span();
        if !self.eat(Token::OpenBrace) {
            return Ok(vec![self.stmt(enclosure)?]);
        }
        let goes_on = |parser: &Self| !matches!(parser.peek(), Token::CloseBrace | Token::End);
        let stmts = self.repeated(goes_on, |parser| parser.stmt(enclosure))?;
        self.close(open, Token::CloseBrace)?;
        // None is needed, but one does no harm.
        self.eat(Token::Semicolon);
        Ok(stmts)
    }
}
