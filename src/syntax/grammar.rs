//! The grammar of the query language.
//!
//! ```text
//! any     = all (["OR"] all)*
//! all     = clause ("AND" clause)*
//! clause  = ["+" | "-" | "NOT"] [field ":"] operand ["^" number]
//! operand = word | prefix | phrase | range | "*:*" | "(" any ")"
//! ```

use super::lexer::Lexer;
use super::tree::{Clauses, Leaf, Node};
use crate::Result;

/// The deepest nesting of parentheses. Parsing and scoring recurse this far.
const MAX_DEPTH: usize = 100;

/// The highest boost or weight, far below where scores would overflow.
pub(crate) const MAX_BOOST: f32 = 1e9;

/// Gives fields and operands their meaning.
pub(crate) trait Vocabulary {
    /// Where an operand is looked for.
    type Field: Clone;
    type Leaf: Leaf;

    /// Whether every clause must help to decide what matches. Then `+a b` is refused, since its
    /// `b` only adds to a score.
    fn is_strict(&self) -> bool;

    /// Whether `a b` is refused. It means `a OR b`, but whoever types it for a deletion may well mean
    /// both, and so may one who types `a and b`.
    fn needs_operators(&self) -> bool {
        false
    }

    /// Takes `name:` from the lexer, if a field is named there.
    fn field(&mut self, lexer: &mut Lexer) -> Option<Self::Field>;

    /// What the sign of `-1` means inside this field's parentheses.
    fn signs(&self, field: &Self::Field) -> Signs;

    /// Takes a word, a phrase or a range from the lexer. `None`, as for a stop word, leaves the
    /// operand out along with its operator.
    fn operand(
        &mut self,
        field: &Self::Field,
        lexer: &mut Lexer,
    ) -> Result<Option<Node<Self::Leaf>>>;
}

/// The meaning of a `+` or `-` that a number follows.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Signs {
    Operators,
    PartOfNumbers,
    /// Either may be meant, so the query is refused.
    Ambiguous,
}

/// Parses a whole query. Operands that name no field are looked for in `field`.
pub(crate) fn parse<V: Vocabulary>(
    text: &str,
    vocabulary: &mut V,
    field: &V::Field,
) -> Result<Clauses<V::Leaf>> {
    if text.trim().is_empty() {
        return Ok(Clauses::default());
    }
    let mut parser = Parser { lexer: Lexer::new(text), vocabulary, depth: 0 };
    let clauses = parser.any(field)?;
    if !parser.lexer.rest.is_empty() {
        return Err(parser.lexer.error(parser.lexer.offset(), "this parenthesis closes nothing"));
    }
    Ok(clauses)
}

#[derive(Clone, Copy, PartialEq)]
enum Occur {
    Required,
    Optional,
    Excluded,
}

type Operand<V> = Option<Node<<V as Vocabulary>::Leaf>>;

/// Adds a clause. A group that only excludes, such as `(NOT a)`, takes from the other clauses.
/// Only beside the word `OR`, or excluded itself, does it take from all the documents.
fn add<L: Leaf>(clauses: &mut Clauses<L>, occur: Occur, node: Option<Node<L>>, beside_or: bool) {
    let node = match node {
        Some(Node::Group(group)) if group.is_negative() => {
            if occur == Occur::Required || occur == Occur::Optional && !beside_or {
                return clauses.excluded.extend(group.excluded);
            }
            Some(Node::Group(group.or_from_all()))
        }
        node => node,
    };
    match occur {
        Occur::Required => clauses.required.extend(node),
        Occur::Optional => clauses.optional.extend(node),
        Occur::Excluded => clauses.excluded.extend(node),
    }
}

/// Each rule is told the `field` that its operands are looked for in, unless they name their own.
struct Parser<'a, V> {
    lexer: Lexer<'a>,
    vocabulary: &'a mut V,
    depth: usize,
}

impl<V: Vocabulary> Parser<'_, V> {
    fn any(&mut self, field: &V::Field) -> Result<Clauses<V::Leaf>> {
        let (mut clauses, mut after_or) = (Clauses::default(), false);
        loop {
            let start = self.lexer.start();
            let (occur, node) = self.all(field)?;
            let before_or = self.lexer.operator("OR");
            if self.vocabulary.is_strict() && occur == Occur::Excluded && (after_or || before_or) {
                let why = "beside OR, a negative is ambiguous; write a AND NOT b, or a OR (NOT b)";
                return Err(self.lexer.error(start, why));
            }
            let alternatives = clauses.optional.len();
            add(&mut clauses, occur, node, after_or || before_or);
            if self.vocabulary.needs_operators()
                && !after_or
                && (1..clauses.optional.len()).contains(&alternatives)
            {
                let why = "this would match by itself too; write AND or OR before it, in capitals";
                return Err(self.lexer.error(start, why));
            }
            if self.vocabulary.is_strict()
                && !(clauses.required.is_empty() || clauses.optional.is_empty())
            {
                let why = "beside a clause with +, one without it would not count; write AND or OR";
                return Err(self.lexer.error(start, why));
            }
            if !before_or && self.lexer.rest.chars().next().is_none_or(|c| c == ')') {
                return Ok(clauses.simplified());
            }
            after_or = before_or;
        }
    }

    fn all(&mut self, field: &V::Field) -> Result<(Occur, Operand<V>)> {
        let (mut occur, mut node) = self.clause(field)?;
        if !self.lexer.operator("AND") {
            return Ok((occur, node));
        }
        let (mut clauses, mut more) = (Clauses::default(), true);
        loop {
            let needed = if occur == Occur::Excluded { occur } else { Occur::Required };
            add(&mut clauses, needed, node, false);
            if !more {
                return Ok((Occur::Optional, clauses.simplified().into_node()));
            }
            (occur, node) = self.clause(field)?;
            more = self.lexer.operator("AND");
        }
    }

    fn clause(&mut self, field: &V::Field) -> Result<(Occur, Operand<V>)> {
        let occur = match self.sign(field)? {
            Some(occur) => occur,
            None if self.lexer.operator("NOT") => Occur::Excluded,
            None => Occur::Optional,
        };
        let start = self.lexer.start();
        if occur != Occur::Optional && self.sign(field)?.is_some() {
            let why = "expected a word, a phrase or an opening parenthesis";
            return Err(self.lexer.error(start, why));
        }
        let named = self.vocabulary.field(&mut self.lexer);
        let mut node = self.operand(named.as_ref().unwrap_or(field))?;
        let caret = self.lexer.offset();
        if let (Some(boost), Some(node)) = (self.lexer.boost()?, &mut node)
            && (boost > MAX_BOOST || node.boost(boost) > MAX_BOOST)
        {
            return Err(self.lexer.error(caret, &format!("a boost may be at most {MAX_BOOST}")));
        }
        Ok((occur, node))
    }

    /// Takes a `+` or `-` that is an operator.
    fn sign(&mut self, field: &V::Field) -> Result<Option<Occur>> {
        let start = self.lexer.start();
        match self.vocabulary.signs(field) {
            Signs::PartOfNumbers if self.lexer.at_signed_number() => Ok(None),
            Signs::Ambiguous if self.lexer.at_signed_number() => {
                let why = "this sign may be an operator or part of the value; put the value in \
                           quotes, with its sign or after it";
                Err(self.lexer.error(start, why))
            }
            _ if self.lexer.sign('+')? => Ok(Some(Occur::Required)),
            _ => Ok(self.lexer.sign('-')?.then_some(Occur::Excluded)),
        }
    }

    fn operand(&mut self, field: &V::Field) -> Result<Operand<V>> {
        let start = self.lexer.start();
        if self.lexer.take("(") {
            self.group(start, field)
        } else if self.lexer.peek().split('^').next() == Some("*:*") {
            self.lexer.take("*:*");
            Ok(Some(Node::Leaf(V::Leaf::all())))
        } else {
            self.vocabulary.operand(field, &mut self.lexer)
        }
    }

    fn group(&mut self, open: usize, field: &V::Field) -> Result<Operand<V>> {
        if self.depth == MAX_DEPTH {
            let why = format!("parentheses may nest at most {MAX_DEPTH} deep");
            return Err(self.lexer.error(open, &why));
        }
        self.depth += 1;
        let clauses = self.any(field)?;
        self.depth -= 1;
        if !self.lexer.take(")") {
            return Err(self.lexer.error(open, "this parenthesis is never closed"));
        }
        Ok(clauses.into_node())
    }
}
