//! Declarations, modules and module types, and recovery from errors.

use super::{Parsed, Parser, Token};
use crate::ast::*;
use crate::diagnostics::Span;

/// Past this many errors in a file, the rest would only bury the first.
const MAX_ERRORS: usize = 20;

impl Parser<'_> {
    /// Declarations up to `close`. Errors are recorded, not returned.
    pub(super) fn decls(&mut self, close: Token) -> Vec<Decl> {
        let mut decls = Vec::new();
        while !self.at(close) && !self.at(Token::End) {
            let first = self.position;
            match self.nested(Self::decl) {
                Ok(decl) => decls.push(decl),
                Err(_) if self.has_skipped_to_end => {}
                Err(error) => {
                    self.errors.push(*error);
                    self.skip_declaration(first, close);
                }
            }
        }
        decls
    }

    /// Skips the rest of the declaration that starts at token `first`. Its brackets may be
    /// unbalanced, so indentation tells where it ends.
    fn skip_declaration(&mut self, first: usize, close: Token) {
        let (keyword, start) = self.tokens[first];
        let before = &self.text[..start.start as usize];
        let column = before.len() - before.rfind('\n').map_or(0, |newline| newline + 1);
        self.position = self.position.max(first + 1);
        while !self.at(Token::End) {
            let gap = self.tokens[self.position - 1].1.end as usize..self.span().start as usize;
            let indentation = self.text[gap].rsplit_once('\n').map(|(_, blanks)| blanks.len());
            let resumes = indentation.is_some_and(|indentation| match self.peek() {
                Token::Def | Token::Entry | Token::Type | Token::Module => indentation <= column,
                Token::Open | Token::Import | Token::Local => indentation <= column,
                Token::Let => keyword == Token::Let && indentation <= column,
                token => token == close && indentation < column,
            });
            if resumes && self.errors.len() < MAX_ERRORS {
                return;
            }
            self.advance();
        }
        self.has_skipped_to_end = true;
    }

    fn decl(&mut self) -> Parsed<Decl> {
        let start = self.span();
        let (mut attrs, mut is_local) = (self.attrs()?, false);
        while self.eat(Token::Local) {
            is_local = true;
            attrs.extend(self.attrs()?);
        }
        let kind = if self.eat(Token::Def) || self.eat(Token::Let) {
            DeclKind::Def(self.top_level_function()?)
        } else if self.eat(Token::Entry) {
            DeclKind::Entry(self.top_level_function()?)
        } else if self.eat(Token::Type) {
            let (liftedness, name, params) = (self.liftedness(), self.name()?, self.type_params()?);
            self.expect(Token::Equals, "`=`")?;
            DeclKind::Type(TypeBinding { name, liftedness, params, definition: self.ty()? })
        } else if self.eat(Token::Module) {
            self.module_decl()?
        } else if self.eat(Token::Open) {
            DeclKind::Open(self.module_expr()?)
        } else if self.eat(Token::Import) {
            DeclKind::Import(self.import()?)
        } else {
            let help = match self.peek() {
                Token::OpenFileAttr => Some("a file attribute goes before the first declaration"),
                Token::Semicolon | Token::Assign => Some("statements belong in a `do` block"),
                _ => None,
            };
            return Err(self.error("a declaration", None, help));
        };
        Ok(Decl { kind, is_local, attrs, span: self.since(start) })
    }

    fn top_level_function(&mut self) -> Parsed<Function> {
        let is_infix = match self.peek() {
            Token::Name => matches!(self.peek_at(1), Token::Operator | Token::Backtick),
            _ => self.at_pattern_atom() && !self.at_operator_name(),
        };
        if !is_infix {
            return self.function();
        }
        let left = self.pattern_atom()?;
        let name = match self.infix_length() {
            Some(1) => self.take_name(),
            _ if self.eat(Token::Backtick) => {
                let name = self.name()?;
                self.expect(Token::Backtick, "a backtick")?;
                name
            }
            _ => {
                let help = "a top-level definition binds one name, not a pattern";
                return Err(self.error("an operator", None, Some(help)));
            }
        };
        let params = vec![left, self.pattern_atom()?];
        self.function_body(name, Vec::new(), params)
    }

    /// `name 't [n] params : result = body`
    pub(super) fn function(&mut self) -> Parsed<Function> {
        let (name, type_params) = (self.bound_name()?, self.type_params()?);
        let params = self.repeated(Self::at_pattern_atom, Self::pattern_atom)?;
        self.function_body(name, type_params, params)
    }

    fn function_body(
        &mut self,
        name: Name,
        type_params: Vec<TypeParam>,
        params: Vec<PatId>,
    ) -> Parsed<Function> {
        let result = self.after(Token::Colon, Self::ty)?;
        self.expect(Token::Equals, "`=`")?;
        Ok(Function { name, type_params, params, result, body: self.expr()? })
    }

    fn import(&mut self) -> Parsed<ImportId> {
        if !self.at(Token::String) {
            return Err(self.unexpected("a path in double quotes"));
        }
        let import = Import { span: self.span(), path: self.quoted()? };
        Ok(self.file.imports.alloc(import))
    }

    fn module_decl(&mut self) -> Parsed<DeclKind> {
        if self.eat(Token::Type) {
            let name = self.name()?;
            self.expect(Token::Equals, "`=`")?;
            return Ok(DeclKind::Signature { name, signature: self.signature()? });
        }
        let name = self.name()?;
        let params = self.repeated(|parser| parser.at(Token::OpenParen), Self::module_param)?;
        let signature = self.after(Token::Colon, Self::signature)?;
        self.expect(Token::Equals, "`=`")?;
        Ok(DeclKind::Module { name, params, signature, body: self.module_expr()? })
    }

    fn module_param(&mut self) -> Parsed<ModuleParam> {
        let open = self.span();
        self.expect(Token::OpenParen, "a parameter such as `(m: numeric)`")?;
        let name = self.name()?;
        self.expect(Token::Colon, "`:`")?;
        let signature = self.signature()?;
        self.close(open, Token::CloseParen)?;
        Ok(ModuleParam { name, signature })
    }

    fn module_expr(&mut self) -> Parsed<ModuleExpr> {
        self.nested(|parser| {
            let start = parser.span();
            if parser.eat(Token::Backslash) {
                return parser.module_lambda(start);
            }
            let mut module = parser.module_atom()?;
            loop {
                let kind = match parser.peek() {
                    Token::Name | Token::OpenParen | Token::OpenBrace => {
                        ModuleExprKind::Apply { function: module, arg: parser.module_atom()? }
                    }
                    _ if parser.eat(Token::Colon) => {
                        ModuleExprKind::Ascribe { module, signature: parser.signature()? }
                    }
                    _ => return Ok(module),
                };
                parser.extend_chain()?;
                module = parser.finish_module(start, kind);
            }
        })
    }

    fn module_lambda(&mut self, start: Span) -> Parsed<ModuleExpr> {
        let param = self.module_param()?;
        let (result, body) = if self.at(Token::OpenParen) {
            (None, self.nested(|parser| parser.module_lambda(parser.span()))?)
        } else {
            let result = self.after(Token::Colon, Self::refined_signature)?;
            self.expect(Token::Arrow, "`->`")?;
            (result, self.module_expr()?)
        };
        Ok(self.finish_module(start, ModuleExprKind::Lambda { param, result, body }))
    }

    fn module_atom(&mut self) -> Parsed<ModuleExpr> {
        let start = self.span();
        let kind = if self.at(Token::Name) {
            ModuleExprKind::Name(self.qualified_name()?)
        } else if self.eat(Token::Import) {
            ModuleExprKind::Import(self.import()?)
        } else if self.eat(Token::OpenBrace) {
            let decls = self.decls(Token::CloseBrace);
            self.close(start, Token::CloseBrace)?;
            ModuleExprKind::Decls(decls)
        } else {
            self.expect(Token::OpenParen, "a module")?;
            let module = self.module_expr()?;
            self.close(start, Token::CloseParen)?;
            return Ok(module);
        };
        Ok(self.finish_module(start, kind))
    }

    fn finish_module(&self, start: Span, kind: ModuleExprKind) -> ModuleExpr {
        ModuleExpr { kind: Box::new(kind), span: self.since(start) }
    }

    fn signature(&mut self) -> Parsed<Signature> {
        self.nested(|parser| {
            let start = parser.span();
            let (name, param) = if parser.at_named_param() {
                let param = parser.module_param()?;
                (Some(param.name), param.signature)
            } else {
                (None, parser.refined_signature()?)
            };
            if name.is_none() && !parser.at(Token::Arrow) {
                return Ok(param);
            }
            parser.expect(Token::Arrow, "`->`")?;
            let result = parser.signature()?;
            Ok(parser.finish_signature(start, SignatureKind::Arrow { name, param, result }))
        })
    }

    /// `base with t = u with ...`
    fn refined_signature(&mut self) -> Parsed<Signature> {
        let start = self.span();
        let mut base = self.signature_atom()?;
        while self.eat(Token::With) {
            let (name, params) = (self.qualified_name()?, self.type_params()?);
            self.expect(Token::Equals, "`=`")?;
            let definition = self.type_term()?;
            self.extend_chain()?;
            base = self
                .finish_signature(start, SignatureKind::With { base, name, params, definition });
        }
        Ok(base)
    }

    fn signature_atom(&mut self) -> Parsed<Signature> {
        let start = self.span();
        let kind = if self.at(Token::Name) {
            SignatureKind::Name(self.qualified_name()?)
        } else if self.eat(Token::OpenBrace) {
            let specs = self.specs(Token::CloseBrace)?;
            self.advance();
            SignatureKind::Specs(specs)
        } else {
            self.expect(Token::OpenParen, "a module type")?;
            let signature = self.signature()?;
            self.close(start, Token::CloseParen)?;
            return Ok(signature);
        };
        Ok(self.finish_signature(start, kind))
    }

    fn finish_signature(&self, start: Span, kind: SignatureKind) -> Signature {
        Signature { kind: Box::new(kind), span: self.since(start) }
    }

    pub(super) fn specs(&mut self, close: Token) -> Parsed<Vec<Spec>> {
        self.repeated(|parser| !parser.at(close), Self::spec)
    }

    fn spec(&mut self) -> Parsed<Spec> {
        let (start, attrs) = (self.span(), self.attrs()?);
        let kind = if self.eat(Token::Val) {
            let name = if self.at(Token::Operator) { self.take_name() } else { self.bound_name()? };
            let type_params = self.type_params()?;
            self.expect(Token::Colon, "`:`")?;
            SpecKind::Val { name, type_params, ty: self.ty()? }
        } else if self.eat(Token::Type) {
            let (liftedness, name, params) = (self.liftedness(), self.name()?, self.type_params()?);
            match self.after(Token::Equals, Self::ty)? {
                Some(definition) => {
                    SpecKind::Type(TypeBinding { name, liftedness, params, definition })
                }
                None => SpecKind::AbstractType { name, liftedness, params },
            }
        } else if self.eat(Token::Module) {
            let name = self.name()?;
            self.expect(Token::Colon, "`:`")?;
            SpecKind::Module { name, signature: self.signature()? }
        } else {
            self.expect(Token::Include, "`val`, `type`, `module`, `include` or `}`")?;
            SpecKind::Include(self.signature()?)
        };
        Ok(Spec { kind, attrs, span: self.since(start) })
    }
}
