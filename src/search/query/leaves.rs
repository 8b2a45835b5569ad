//! Turns text and values into the leaves of a query, by the rules of its index.

use std::collections::BTreeMap;
use std::ops::Range;

use super::foreign;
use super::reading::Reading;
use super::tree::{Clauses, Kind, Leaf, Node};
use super::values::ValueField;
use crate::analysis::{self, Analysis, Prefix};
use crate::index::{FieldKind, Index, Schema};
use crate::search::words::{Expansion, Lexicon, MAX_LETTERS};
use crate::syntax::{Ending, Lexer, Signs, Values, Vocabulary, Word};
use crate::{Error, Result};

/// The most terms, prefixes and values in a query. A term that a bag of words repeats counts once.
const MAX_TERMS: usize = 10_000;

/// Makes the leaves of one query, and counts their terms.
pub(super) struct Leaves<'a> {
    pub index: &'a Index,
    schema: &'a Schema,
    /// The index's, or the same without stop words.
    pub analysis: Analysis,
    reading: Reading,
    terms: usize,
}

impl Vocabulary for Leaves<'_> {
    /// The numbers of one field, or of all the text fields.
    type Field = Range<usize>;
    type Leaf = Leaf;

    fn is_strict(&self) -> bool {
        self.reading != Reading::Search
    }

    fn needs_operators(&self) -> bool {
        self.reading == Reading::Deletion
    }

    fn field(&mut self, lexer: &mut Lexer) -> Option<Range<usize>> {
        lexer.field(|name| self.schema.field(name)).map(|field| field..field + 1)
    }

    fn signs(&self, fields: &Range<usize>) -> Signs {
        match self.schema.fields[fields.start].kind {
            FieldKind::Number => Signs::PartOfNumbers,
            FieldKind::Keyword => Signs::Ambiguous,
            _ => Signs::Operators,
        }
    }

    fn operand(&mut self, fields: &Range<usize>, lexer: &mut Lexer) -> Result<Option<Node>> {
        match self.schema.fields[fields.start].kind {
            FieldKind::Text => self.text(fields.clone(), lexer),
            _ => self.values(fields.start, lexer).map(Some),
        }
    }
}

impl<'a> Leaves<'a> {
    /// Calls `make`, which reads one query with the leaves that it is given.
    ///
    /// Without its accents a word may be a stop word, as the German `schön` becomes `schon`. So if
    /// accents are folded and a query has only stop words, it is read again with those kept.
    pub fn read(
        index: &'a Index,
        reading: Reading,
        make: impl Fn(&mut Self) -> Result<Clauses>,
    ) -> Result<Clauses> {
        let (schema, analysis) = (index.schema(), index.schema().analysis);
        let leaves = |analysis| Leaves { index, schema, analysis, reading, terms: 0 };
        let clauses = make(&mut leaves(analysis))?;
        if analysis.fold_accents && clauses == Clauses::default() {
            return make(&mut leaves(analysis.without_stop_words()));
        }
        Ok(clauses)
    }

    fn text(&mut self, fields: Range<usize>, lexer: &mut Lexer) -> Result<Option<Node>> {
        let start = lexer.offset();
        let (Word { text, ending }, is_quoted) = match lexer.phrase()? {
            Some(phrase) => (phrase, true),
            None => {
                let (typed, rest) = lexer.rest.split_at(lexer.peek().len());
                if let Some(why) = foreign::objection(typed, rest, self.schema) {
                    return Err(lexer.error(start, &why));
                }
                (lexer.word(false)?, false)
            }
        };
        if let Some(why) = self.reading.objection(&text, ending, self.schema.analysis) {
            return Err(lexer.error(start, &why));
        }
        match ending {
            Ending::Star => {
                let prefix = self.prefix(&text, fields.clone())?;
                if self.reading == Reading::Deletion && !prefix.stems.is_empty() {
                    let why = "this prefix would also match other words with the same stem";
                    return Err(lexer.error(start, why));
                }
                Ok(Some(Leaf::node(fields, Kind::Prefix(prefix.into()))))
            }
            Ending::Tilde(slop) if is_quoted => self.phrase(&text, slop, fields),
            Ending::Tilde(_) if self.reading == Reading::Deletion => {
                Err(lexer
                    .error(start, "a deletion takes no typos; write out the words that you mean"))
            }
            Ending::Tilde(edits) => match &self.analysis.words(&text)[..] {
                [word] if String::from_utf8_lossy(&word.folded).chars().count() <= MAX_LETTERS => {
                    self.near(word, edits as usize, fields).map(Some)
                }
                _ => {
                    let why = format!("~ needs one word of up to {MAX_LETTERS} letters before it");
                    Err(lexer.error(start, &why))
                }
            },
            // As in Anserini, the parts of `e-mail` are alternatives if the analyzer is Lucene's.
            Ending::None if self.schema.analysis.analyzer.follows_lucene() && !self.is_strict() => {
                let mut counts = BTreeMap::new();
                self.analysis.analyze(text.as_bytes(), |token| count_term(&mut counts, token.term));
                let optional = self.terms(counts, fields)?;
                Ok(Clauses { optional, ..Clauses::default() }.into_node())
            }
            Ending::None => self.phrase(&text, 0, fields),
        }
    }

    /// A leaf for each of these terms, boosted by its count.
    pub fn terms(&mut self, counts: TermCounts, fields: Range<usize>) -> Result<Vec<Node>> {
        self.count(counts.len())?;
        let leaf = |(term, boost)| {
            Node::Leaf(Leaf { fields: fields.clone(), boost, kind: Kind::Term(term) })
        };
        Ok(counts.into_iter().map(leaf).collect())
    }

    fn phrase(&mut self, text: &str, slop: u32, fields: Range<usize>) -> Result<Option<Node>> {
        let mut terms = Vec::new();
        let counts = self.analysis.analyze(text.as_bytes(), |token| {
            if terms.len() < MAX_TERMS {
                terms.push((token.term.to_vec(), token.position as u32));
            }
        });
        self.count(counts.tokens as usize)?;
        let kind = match terms.len() {
            0 | 1 => terms.pop().map(|(term, _)| Kind::Term(term)),
            _ => Some(Kind::Phrase { terms, slop }),
        };
        Ok(kind.map(|kind| Leaf::node(fields, kind)))
    }

    fn prefix(&mut self, text: &str, fields: Range<usize>) -> Result<Prefix> {
        // Counted first, since a prefix holds all its words.
        let words = self.analysis.analyze(text.as_bytes(), |_| {}).tokens;
        self.count(words.max(1) as usize)?;
        let mut prefix = Prefix::new(text, self.analysis);
        Lexicon::new(self.index, fields).map_or(Ok(()), |mut it| it.add_stems(&mut prefix))?;
        Ok(prefix)
    }

    /// The words within so many edits of this one.
    fn near(&mut self, word: &analysis::Word, edits: usize, fields: Range<usize>) -> Result<Node> {
        self.count(1)?;
        let folded = self.analysis.without_accents(&word.folded);
        let expansion = Expansion { word: &folded, term: &word.term, edits, is_unfinished: false };
        let any =
            Lexicon::require(self.index, fields.clone(), "typos")?.alternatives(&expansion)?;
        Ok(Leaf::node(fields, Kind::any_of(any)))
    }

    fn values(&mut self, field: usize, lexer: &mut Lexer) -> Result<Node> {
        let (start, values) = (lexer.offset(), lexer.values()?);
        let of_field = ValueField { index: self.index, number: field };
        let ranges = match values {
            Values::Exactly(value) => of_field.equal_to(value.as_bytes()),
            Values::Range(low, high) => {
                let [low, high] = [&low, &high].map(|bound| bound.as_ref().map(String::as_bytes));
                of_field.between(low, high).map(|range| vec![range])
            }
            Values::Prefix(prefix) => of_field.starting_with(prefix).map(|range| vec![range]),
        };
        let ranges = ranges.map_err(|why| lexer.error(start, &why))?;
        self.count(1)?;
        Ok(Leaf::node(field..field + 1, Kind::Values(ranges)))
    }

    fn count(&mut self, terms: usize) -> Result<()> {
        self.terms += terms;
        if self.terms > MAX_TERMS {
            return Err(Error::invalid(format_args!("a query may have at most {MAX_TERMS} terms")));
        }
        Ok(())
    }
}

pub(super) type TermCounts = BTreeMap<Vec<u8>, f32>;

/// Counts a term, unless there are already more than a query may have.
pub(super) fn count_term(counts: &mut TermCounts, term: &[u8]) {
    if counts.len() <= MAX_TERMS {
        *counts.entry(term.to_vec()).or_default() += 1.0;
    }
}
