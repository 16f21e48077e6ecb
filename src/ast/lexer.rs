//! Splits source text into tokens.
//!
//! Lexing never fails: what is not a token becomes [`Token::Unknown`], which the parser reports
//! when it gets there. Spans show where there was white space, which tells `a[i]` from `f [x]`.

use logos::Logos;

use crate::diagnostics::{FileId, Span};

/// The tokens of `text`, ending with [`Token::End`].
pub(super) fn tokenize(text: &str, file: FileId) -> Vec<(Token, Span)> {
    let mut tokens: Vec<_> = Token::lexer(text)
        .spanned()
        .map(|(token, at)| {
            let span = Span { file, start: at.start as u32, end: at.end as u32 };
            (token.unwrap_or(Token::Unknown), span)
        })
        .collect();
    let end = tokens.last().map_or(0, |(_, span)| span.end);
    tokens.push((Token::End, Span { file, start: end, end }));
    tokens
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Logos)]
#[logos(skip r"[ \t\r\n\f]+")]
#[logos(skip(r"--[^\r\n]*", allow_greedy = true, priority = 10))]
#[logos(subpattern name = r"([a-zA-Z_]|[^\x00-\x7F])([a-zA-Z0-9_']|[^\x00-\x7F])*")]
#[logos(subpattern digits = r"[0-9][0-9_]*")]
#[logos(subpattern hex = r"[0-9a-fA-F][0-9a-fA-F_]*")]
#[logos(subpattern exponent = r"[eE][+-]?[0-9]+")]
#[logos(subpattern suffix = r"[iu](8|16|32|64)|f(16|32|64)")]
#[rustfmt::skip]
pub(super) enum Token {
    #[regex("(?&name)", |lexer| stray_character(lexer.slice()).is_none(), priority = 1)]
    Name,
    #[regex("#(?&name)", |lexer| stray_character(&lexer.slice()[1..]).is_none())]
    Constructor,
    /// Every symbol but `=` and `->`. The grammar knows `*`, `|`, `<` and the like by their text.
    #[regex(r"[-+*/%=!><|&^][-+*/%=!><|&^.]*", priority = 1)]
    Operator,
    #[regex(r"(?&digits)(\.(?&digits))?(?&exponent)?(?&suffix)?")]
    #[regex(r"0[xX](?&hex)(\.(?&hex)[pP][+-]?[0-9][0-9_]*)?(?&suffix)?")]
    #[regex(r"0[bB][01][01_]*(?&suffix)?")]
    Number,
    /// A tuple field as in `x.0`, or a number such as `.5`.
    #[regex(r"\.(?&digits)(?&exponent)?(?&suffix)?")]
    DotNumber,
    #[regex(r#""([^"\\\n]|\\[^\n])*""#)]
    String,
    #[regex(r"'([^'\\\n]|\\[^\n][0-9a-zA-Z]*)'")]
    Char,

    #[token("assert")] Assert,
    #[token("case")] Case,
    #[token("def")] Def,
    #[token("do")] Do,
    #[token("else")] Else,
    #[token("entry")] Entry,
    #[token("false")] False,
    #[token("for")] For,
    #[token("if")] If,
    #[token("import")] Import,
    #[token("in")] In,
    #[token("include")] Include,
    #[token("let")] Let,
    #[token("local")] Local,
    #[token("loop")] Loop,
    #[token("match")] Match,
    #[token("module")] Module,
    #[token("open")] Open,
    #[token("then")] Then,
    #[token("true")] True,
    #[token("type")] Type,
    #[token("val")] Val,
    #[token("while")] While,
    #[token("with")] With,

    #[token("(")] OpenParen,
    #[token(")")] CloseParen,
    #[token("[")] OpenBracket,
    #[token("]")] CloseBracket,
    #[token("{")] OpenBrace,
    #[token("}")] CloseBrace,
    #[token("#[")] OpenAttr,
    #[token("#![")] OpenFileAttr,
    #[token("->")] Arrow,
    #[token(":=")] Assign,
    #[token("@")] At,
    #[token("\\")] Backslash,
    #[token("`")] Backtick,
    #[token(":>")] Coerce,
    #[token(":")] Colon,
    #[token(",")] Comma,
    #[token(".")] Dot,
    #[token("..")] DotDot,
    #[token("...")] Through,
    #[token("..<")] UpTo,
    #[token("..>")] DownTo,
    #[token("=")] Equals,
    #[token("???")] Hole,
    #[token("?")] Question,
    #[token("'")] Quote,
    #[token(";")] Semicolon,
    #[token("~")] Tilde,
    #[token("_")] Underscore,

    Unknown,
    End,
}

/// The first character outside ASCII that cannot be part of a name.
pub(super) fn stray_character(word: &str) -> Option<char> {
    word.chars()
        .find(|&c| !(c.is_ascii() || c.is_alphanumeric() || unicode_ident::is_xid_continue(c)))
}
