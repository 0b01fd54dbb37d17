//! Splits PTX into tokens, skipping comments and line markers.

use crate::error::{Cause, Fault};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Token<'a> {
    /// `.entry`, with its dot. `.param.u64` is two of them.
    Directive(&'a [u8]),
    /// An identifier, or an instruction with no modifier.
    Name(&'a [u8]),
    /// An instruction with modifiers, such as `ld.shared::cta.f32`, or a register such as `%tid.x`.
    Dotted(&'a [u8]),
    Number(&'a [u8]),
    String,
    Punct(u8),
    End,
}

#[derive(Clone)]
pub(crate) struct Lexer<'a> {
    text: &'a [u8],
    at: usize,
    /// Where the last token started.
    pub(crate) start: usize,
}

/// The bytes that may follow the first of a name.
const IN_NAME: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < table.len() {
        table[byte] = (byte as u8).is_ascii_alphanumeric() || matches!(byte as u8, b'_' | b'$');
        byte += 1;
    }
    table
};

/// From PTX 9.4, text of any kind may stand between these two directives.
const SOURCE_BEGIN: &[u8] = b".source_begin";
const SOURCE_END: &[u8] = b".source_end";

impl<'a> Lexer<'a> {
    pub(crate) fn new(text: &'a [u8]) -> Self {
        Self { text, at: 0, start: 0 }
    }

    #[inline(always)]
    pub(crate) fn next(&mut self) -> Result<Token<'a>, Fault> {
        loop {
            self.skip_while(|byte| byte <= b' ');
            self.start = self.at;
            let Some(&first) = self.text.get(self.at) else { return Ok(Token::End) };
            self.at += 1;
            return Ok(match (first, self.text.get(self.at)) {
                (b'/', Some(b'/')) => {
                    self.skip_line();
                    continue;
                }
                (b'#' | b'@', _) if self.starts_annotation() => {
                    self.skip_line();
                    continue;
                }
                (b'/', Some(b'*')) => {
                    let length = self.text[self.at + 1..].windows(2).position(|pair| pair == b"*/");
                    self.at += length.ok_or_else(|| self.fault(Cause::Truncated("a comment")))? + 3;
                    continue;
                }
                (b'"', _) => self.string()?,
                (b'.', _) => {
                    self.skip_name();
                    if self.at - self.start == SOURCE_BEGIN.len() && self.lexeme() == SOURCE_BEGIN {
                        self.skip_embedded_source()?;
                        continue;
                    }
                    Token::Directive(self.lexeme())
                }
                (b'0'..=b'9', _) => {
                    self.skip_while(|byte| IN_NAME[byte as usize] || byte == b'.');
                    Token::Number(self.lexeme())
                }
                _ if IN_NAME[usize::from(first)] || first == b'%' => self.word(),
                _ => Token::Punct(first),
            });
        }
    }

    pub(crate) fn peek(&self) -> Result<Token<'a>, Fault> {
        self.clone().next()
    }

    /// Takes the next token if `pick` finds something in it.
    #[inline]
    pub(crate) fn next_if<T>(&mut self, pick: impl FnOnce(Token<'a>) -> Option<T>) -> Result<Option<T>, Fault> {
        let mut ahead = self.clone();
        let picked = pick(ahead.next()?);
        if picked.is_some() {
            *self = ahead;
        }
        Ok(picked)
    }

    /// Takes the next token if it is a name.
    pub(crate) fn name(&mut self) -> Result<Option<&'a [u8]>, Fault> {
        self.next_if(|token| if let Token::Name(name) = token { Some(name) } else { None })
    }

    /// Takes the next token if it is a directive.
    pub(crate) fn directive(&mut self) -> Result<Option<&'a [u8]>, Fault> {
        if !self.may_start_with(b'.') {
            return Ok(None);
        }
        self.next_if(|token| if let Token::Directive(directive) = token { Some(directive) } else { None })
    }

    /// Takes the next token if it is `punct`.
    #[inline]
    pub(crate) fn eat(&mut self, punct: u8) -> Result<bool, Fault> {
        if !self.may_start_with(punct) {
            return Ok(false);
        }
        Ok(self.next_if(|token| (token == Token::Punct(punct)).then_some(()))?.is_some())
    }

    /// The next token as an integer, in any base of PTX. ptxas takes no expression for a size.
    pub(crate) fn integer(&mut self) -> Result<Option<u64>, Fault> {
        let digits = |token| match token {
            Token::Number(text) => Some(text),
            Token::Name(b"WARP_SZ") => Some(&b"32"[..]),
            _ => None,
        };
        let Some(text) = self.next_if(digits)? else { return Ok(None) };
        let (digits, radix) = match text.strip_suffix(b"U").unwrap_or(text) {
            [b'0', b'x' | b'X', digits @ ..] => (digits, 16),
            [b'0', b'b' | b'B', digits @ ..] => (digits, 2),
            digits @ [b'0', ..] => (digits, 8),
            digits => (digits, 10),
        };
        Ok(u64::from_str_radix(&String::from_utf8_lossy(digits), radix).ok())
    }

    /// Skips registers, numbers and the punctuation between them, which are most of a body.
    #[inline]
    pub(crate) fn skip_plain_operands(&mut self) {
        loop {
            self.skip_while(|byte| byte <= b' ' || matches!(byte, b',' | b'[' | b']' | b'+'));
            let Some(b'%' | b'0'..=b'9') = self.text.get(self.at) else { return };
            self.at += 1;
            self.skip_while(|byte| IN_NAME[byte as usize] || byte == b'.');
        }
    }

    /// Skips past the `close` that matches the `open` just read.
    pub(crate) fn skip_group(&mut self, open: u8, close: u8, what: &'static str) -> Result<(), Fault> {
        let (offset, mut depth) = (self.start, 1usize);
        while depth > 0 {
            match self.next()? {
                Token::Punct(punct) if punct == open => depth += 1,
                Token::Punct(punct) if punct == close => depth -= 1,
                Token::End => return Err(Fault { cause: Cause::Truncated(what), offset }),
                _ => {}
            }
        }
        Ok(())
    }

    /// Skips past the `}` that matches the `{` just read.
    pub(crate) fn skip_block(&mut self) -> Result<(), Fault> {
        let (offset, mut depth) = (self.start, 1usize);
        while depth > 0 {
            self.skip_while(|byte| !matches!(byte, b'{' | b'}' | b'/' | b'"' | b'#'));
            match self.next()? {
                Token::Punct(b'{') => depth += 1,
                Token::Punct(b'}') => depth -= 1,
                Token::End => return Err(Fault { cause: Cause::Truncated("a block"), offset }),
                _ => {}
            }
        }
        Ok(())
    }

    /// Where the next token is looked for.
    pub(crate) fn offset(&self) -> usize {
        self.at
    }

    pub(crate) fn seek(&mut self, offset: usize) {
        self.at = offset.min(self.text.len());
    }

    /// `cause`, at the last token.
    pub(crate) fn fault(&self, cause: Cause) -> Fault {
        Fault { cause, offset: self.start }
    }

    /// The fault of finding no `what` next. At the end of the text, that is truncation.
    pub(crate) fn expected(&self, what: &'static str) -> Fault {
        let mut ahead = self.clone();
        match ahead.next() {
            Ok(Token::End) => self.fault(Cause::Truncated("a statement")),
            Ok(_) => ahead.fault(Cause::Expected(what)),
            Err(fault) => fault,
        }
    }

    #[inline(always)]
    fn word(&mut self) -> Token<'a> {
        self.skip_name();
        if self.text.get(self.at) != Some(&b'.') {
            return Token::Name(self.lexeme());
        }
        self.skip_while(|byte| IN_NAME[byte as usize] || byte == b'.' || byte == b':');
        Token::Dotted(self.lexeme())
    }

    /// Whether the next token may start with `first`. A comment or a line marker may stand before any.
    #[inline(always)]
    fn may_start_with(&mut self, first: u8) -> bool {
        self.skip_while(|byte| byte <= b' ');
        self.text.get(self.at).is_some_and(|&byte| byte == first || matches!(byte, b'/' | b'#' | b'@'))
    }

    /// Whether a line for debuggers starts here: `# 20 "a.cu"`, `#line 20 "a.cu"` or `@@DWARF`.
    #[cold]
    fn starts_annotation(&self) -> bool {
        let rest = &self.text[self.start..];
        let Some(marker) = rest.strip_prefix(b"#").map(<[u8]>::trim_ascii_start) else {
            return rest.starts_with(b"@@DWARF");
        };
        marker.strip_prefix(b"line").unwrap_or(marker).trim_ascii_start().first().is_some_and(u8::is_ascii_digit)
    }

    #[cold]
    fn skip_embedded_source(&mut self) -> Result<(), Fault> {
        let length = self.text[self.at..].windows(SOURCE_END.len()).position(|word| word == SOURCE_END);
        self.at += length.ok_or_else(|| self.fault(Cause::Truncated("embedded source")))? + SOURCE_END.len();
        Ok(())
    }

    fn skip_line(&mut self) {
        self.skip_while(|byte| byte != b'\n' && byte != b'\r');
    }

    /// PTX strings may span lines, and have no escapes: a Windows path may end in a backslash.
    fn string(&mut self) -> Result<Token<'a>, Fault> {
        self.skip_while(|byte| byte != b'"');
        if self.at == self.text.len() {
            return Err(self.fault(Cause::Truncated("a string")));
        }
        self.at += 1;
        Ok(Token::String)
    }

    #[inline]
    fn skip_name(&mut self) {
        self.skip_while(|byte| IN_NAME[byte as usize]);
    }

    /// It uses no iterator, since cargo does not optimise what a macro calls.
    #[inline(always)]
    fn skip_while(&mut self, keep: impl Fn(u8) -> bool) {
        let (text, mut at) = (self.text, self.at);
        while at < text.len() && keep(text[at]) {
            at += 1;
        }
        self.at = at;
    }

    #[inline]
    pub(crate) fn lexeme(&self) -> &'a [u8] {
        &self.text[self.start..self.at]
    }
}
