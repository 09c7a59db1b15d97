//! Changes to a source text, with the way back from the changed text's offsets.

use oxc::ast::ast::Program;
use oxc::ast_visit::VisitMut;
use oxc::span::Span;

/// They are made in the order of the text, and do not overlap.
#[derive(Default)]
pub struct Edits(Vec<(Span, String)>);

/// Where each edit lies in the changed text, and what it replaced.
pub struct Origins(Vec<(Span, Span)>);

impl Edits {
    pub fn replace(&mut self, start: u32, end: u32, text: impl Into<String>) {
        self.0.push((Span::new(start, end), text.into()));
    }

    pub fn insert(&mut self, at: u32, text: impl Into<String>) {
        self.replace(at, at, text);
    }

    pub fn apply(self, source: &str) -> (String, Origins) {
        let (mut changed, mut origins, mut done) = (String::with_capacity(source.len()), Vec::new(), 0);
        for (span, text) in self.0 {
            changed += &source[done..span.start as usize];
            origins.push((Span::sized(changed.len() as u32, text.len() as u32), span));
            changed += &text;
            done = span.end as usize;
        }
        (changed + &source[done..], Origins(origins))
    }
}

impl Origins {
    /// Each edit in the changed text, and what it replaced.
    pub fn spans(&self) -> &[(Span, Span)] {
        &self.0
    }

    pub fn offset(&self, offset: u32) -> u32 {
        match self.0[..self.0.partition_point(|(changed, _)| changed.start <= offset)].last() {
            None => offset,
            Some((changed, original)) if offset < changed.end => original.start,
            Some((changed, original)) => original.end + (offset - changed.end),
        }
    }

    /// Makes a program that was parsed from the changed text point into the original.
    pub fn restore<'a>(&mut self, program: &mut Program<'a>, source: &'a str) {
        self.visit_program(program);
        program.source_text = source;
        for comment in &mut program.comments {
            // A comment's own length is kept, since an edit may begin where it ends.
            comment.span = Span::sized(self.offset(comment.span.start), comment.span.size());
            comment.attached_to = self.offset(comment.attached_to);
        }
    }
}

impl VisitMut<'_> for Origins {
    fn visit_span(&mut self, span: &mut Span) {
        *span = Span::new(self.offset(span.start), self.offset(span.end));
    }
}
