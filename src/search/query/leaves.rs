//! Turns text and values into the leaves of a query, by the rules of its index.

use std::collections::BTreeMap;
use std::ops::{Bound, Range};

use super::foreign;
use super::reading::Reading;
use super::tree::{Clauses, KeyRange, Kind, Leaf, Node};
use crate::analysis::{Prefix, Tokenizer};
use crate::index::{FieldKind, Index, Schema, number_key};
use crate::syntax::{Ending, Lexer, Signs, Values, Vocabulary, Word};
use crate::{Error, Result};

/// The most terms, prefixes and values in a query. A term that a bag of words repeats counts once.
const MAX_TERMS: usize = 10_000;

/// Makes the leaves of one query, and counts their terms.
pub(super) struct Leaves<'a> {
    schema: &'a Schema,
    reading: Reading,
    tokenizer: Tokenizer,
    terms: usize,
}

impl Vocabulary for Leaves<'_> {
    /// The numbers of one field, or of all the text fields.
    type Field = Range<usize>;
    type Leaf = Leaf;

    fn is_strict(&self) -> bool {
        self.reading != Reading::Search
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
        let leaves = |tokenizer| Leaves { schema, reading, tokenizer, terms: 0 };
        let clauses = make(&mut leaves(Tokenizer::uncached(analysis)))?;
        if analysis.fold_accents && clauses == Clauses::default() {
            return make(&mut leaves(Tokenizer::keeping_stop_words(analysis)));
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
                let prefix = self.prefix(&text)?;
                if self.reading == Reading::Deletion && !prefix.stems.is_empty() {
                    let why = "this prefix would also match other words with the same stem";
                    return Err(lexer.error(start, why));
                }
                Ok(Some(Leaf::node(fields, Kind::Prefix(prefix.into()))))
            }
            Ending::Tilde(slop) if is_quoted => self.phrase(&text, slop, fields),
            Ending::Tilde(_) => Err(lexer.error(start, "~ can only follow a phrase in quotes")),
            // As in Anserini, the parts of `e-mail` are alternatives if the analyzer is Lucene's.
            Ending::None if self.schema.analysis.analyzer.follows_lucene() && !self.is_strict() => {
                self.any_of(&text, fields).map(Clauses::into_node)
            }
            Ending::None => self.phrase(&text, 0, fields),
        }
    }

    /// Any of the text's terms.
    pub fn any_of(&mut self, text: &str, fields: Range<usize>) -> Result<Clauses> {
        let mut counts = BTreeMap::new();
        self.tokenizer.analyze(text.as_bytes(), |token| {
            if counts.len() <= MAX_TERMS {
                *counts.entry(token.term.to_vec()).or_default() += 1.0;
            }
        });
        self.count(counts.len())?;
        let leaf = |(term, boost)| {
            Node::Leaf(Leaf { fields: fields.clone(), boost, kind: Kind::Term(term) })
        };
        Ok(Clauses { optional: counts.into_iter().map(leaf).collect(), ..Clauses::default() })
    }

    fn phrase(&mut self, text: &str, slop: u32, fields: Range<usize>) -> Result<Option<Node>> {
        let mut terms = Vec::new();
        let counts = self.tokenizer.analyze(text.as_bytes(), |token| {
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

    fn prefix(&mut self, text: &str) -> Result<Prefix> {
        // Counted first, since a prefix holds all its words.
        let words = self.tokenizer.analyze(text.as_bytes(), |_| {}).tokens;
        self.count(words.max(1) as usize)?;
        Ok(Prefix::new(text, self.schema.analysis))
    }

    fn values(&mut self, field: usize, lexer: &mut Lexer) -> Result<Node> {
        let (start, values) = (lexer.offset(), lexer.values()?);
        let key = |value: String| {
            key(self.schema, field, value.as_bytes()).map_err(|why| lexer.error(start, &why))
        };
        let range = match values {
            Values::Exactly(value) => exactly(key(value)?),
            Values::Range(low, high) => (try_map(low, key)?, try_map(high, key)?),
            Values::Prefix(prefix) if prefix.is_empty() => (Bound::Unbounded, Bound::Unbounded),
            Values::Prefix(prefix) if self.schema.fields[field].kind == FieldKind::Keyword => {
                starting_with(prefix)
            }
            Values::Prefix(_) => {
                let why = "a number has no prefix; write a range, such as [1990 TO 1999]";
                return Err(lexer.error(start, why));
            }
        };
        self.count(1)?;
        Ok(Leaf::node(field..field + 1, Kind::Values(vec![range])))
    }

    fn count(&mut self, terms: usize) -> Result<()> {
        self.terms += terms;
        if self.terms > MAX_TERMS {
            return Err(Error::invalid(format_args!("a query may have at most {MAX_TERMS} terms")));
        }
        Ok(())
    }
}

/// The term that a keyword or number field has for `value`, or why it has none.
pub(super) fn key(schema: &Schema, field: usize, value: &[u8]) -> Result<Vec<u8>, String> {
    let field = &schema.fields[field];
    if field.kind != FieldKind::Number {
        return Ok(value.to_vec());
    }
    number_key(value).map(Vec::from).ok_or_else(|| {
        format!("{} holds numbers, and {:?} is not one", field.name, String::from_utf8_lossy(value))
    })
}

pub(super) fn exactly(key: Vec<u8>) -> KeyRange {
    (Bound::Included(key.clone()), Bound::Included(key))
}

/// The keywords that start with `prefix`.
fn starting_with(prefix: String) -> KeyRange {
    // The last byte of UTF-8 is never 255.
    let mut after = prefix.clone().into_bytes();
    let end = after.last_mut().map(|last| *last += 1).map(|()| after);
    (Bound::Included(prefix.into_bytes()), end.map_or(Bound::Unbounded, Bound::Excluded))
}

/// The number of the field `name`, which must be of one of these kinds.
pub(in crate::search) fn field_of(
    schema: &Schema,
    name: &str,
    kinds: &[FieldKind],
) -> Result<usize> {
    let found = schema.field(name).filter(|&field| kinds.contains(&schema.fields[field].kind));
    found.ok_or_else(|| {
        let kind = Vec::from_iter(kinds.iter().map(|kind| kind.name())).join(" or ");
        let error = Error::invalid(format_args!("the index has no {kind} field {name:?}"));
        match Vec::from_iter(kinds.iter().flat_map(|&kind| schema.names(kind))).join(", ") {
            names if names.is_empty() => {
                error.hint(format_args!("build it with {}", kinds[0].flag()))
            }
            names => error.hint(format_args!("it has {names}")),
        }
    })
}

/// [`Bound::map`] with a function that may fail.
pub(super) fn try_map<T, U>(bound: Bound<T>, map: impl Fn(T) -> Result<U>) -> Result<Bound<U>> {
    Ok(match bound {
        Bound::Included(value) => Bound::Included(map(value)?),
        Bound::Excluded(value) => Bound::Excluded(map(value)?),
        Bound::Unbounded => Bound::Unbounded,
    })
}
