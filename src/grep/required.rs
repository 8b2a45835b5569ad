//! The strings that any match of a pattern must contain.
//!
//! This is the analysis of Cox, "Regular Expression Matching with a Trigram Index" (2012), in a
//! simpler form. It goes through a pattern from left to right with the few strings that the last
//! stretch can match. Where they would become too many, one of them is required, and a new stretch starts.

use regex_syntax::hir::{Class, Hir, HirKind, Repetition};

use crate::index::format::grams::{SHORT_GRAM, fold, fold_char};

/// The most strings that one stretch may match.
const MOST_STRINGS: usize = 16;
/// The most copies of a repeated part that are written out, and the longest string that they may make.
const MOST_COPIES: u32 = 8;
const LONGEST_REPEAT: usize = 64;

/// Stands in a string for what no gram can be sure to cover: a line feed, or a part of a character.
const BREAK: u8 = b'\n';

/// A condition on a text that has been [folded](fold).
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Required {
    /// It has this string, within one line. The string is no shorter than a gram.
    String(Vec<u8>),
    All(Vec<Required>),
    Any(Vec<Required>),
}

type Strings = Vec<Vec<u8>>;

impl Required {
    /// What every text satisfies.
    pub const NOTHING: Required = Required::All(Vec::new());

    pub fn of(hir: &Hir) -> Required {
        let mut sequence = Sequence { stretch: vec![Vec::new()], required: Vec::new() };
        sequence.push(hir);
        sequence.end_stretch();
        Required::all(sequence.required)
    }

    pub fn any(mut choices: Vec<Required>) -> Required {
        choices.dedup();
        match choices.len() {
            _ if choices.contains(&Required::NOTHING) => Required::NOTHING,
            1 => choices.remove(0),
            _ => Required::Any(choices),
        }
    }

    fn all(mut parts: Vec<Required>) -> Required {
        parts.retain(|part| *part != Required::NOTHING);
        parts.dedup();
        // A long string rules out the most for the fewest reads, so it is tested first.
        parts.sort_by_key(|part| std::cmp::Reverse(part.longest_string().len()));
        if parts.len() == 1 { parts.remove(0) } else { Required::All(parts) }
    }

    /// The longest string that is required whichever way the pattern matches. It may be empty.
    pub fn longest_string(&self) -> &[u8] {
        match self {
            Required::String(string) => string,
            Required::All(parts) => parts.first().map_or(&[], Required::longest_string),
            Required::Any(_) => &[],
        }
    }
}

/// The parts of a concatenation so far.
struct Sequence {
    /// What the parts since the last gap in our knowledge can match.
    stretch: Strings,
    required: Vec<Required>,
}

impl Sequence {
    fn push(&mut self, hir: &Hir) {
        match hir.kind() {
            HirKind::Concat(parts) => parts.iter().for_each(|part| self.push(part)),
            HirKind::Capture(group) => self.push(&group.sub),
            _ if let Some(strings) = exact(hir) => self.extend(&strings),
            HirKind::Repetition(Repetition { min: min @ 1.., sub, .. }) => match exact(sub) {
                // In `ab+c`, a `b` follows the `a` and a `b` comes before the `c`.
                Some(strings) => {
                    (0..MOST_COPIES.min(*min)).for_each(|_| self.extend(&strings));
                    self.end_stretch();
                    self.extend(&strings);
                }
                None => self.require(Required::of(sub)),
            },
            HirKind::Alternation(choices) => {
                self.require(Required::any(choices.iter().map(Required::of).collect()));
            }
            _ => self.end_stretch(),
        }
    }

    fn extend(&mut self, strings: &Strings) {
        if self.stretch.len() * strings.len() > MOST_STRINGS {
            self.end_stretch();
        }
        append_each(&mut self.stretch, strings);
    }

    fn require(&mut self, condition: Required) {
        self.end_stretch();
        self.required.push(condition);
    }

    fn end_stretch(&mut self) {
        let pieces = |string: Vec<u8>| {
            let long = string.split(|&byte| byte == BREAK).filter(|it| it.len() >= SHORT_GRAM);
            Required::all(long.map(|piece| Required::String(piece.to_vec())).collect())
        };
        let stretch = std::mem::replace(&mut self.stretch, vec![Vec::new()]);
        self.required.push(Required::any(stretch.into_iter().map(pieces).collect()));
    }
}

/// All the strings that `hir` can match, folded, if they are few.
fn exact(hir: &Hir) -> Option<Strings> {
    let then = |mut strings: Strings, next: &Strings| {
        (strings.len() * next.len() <= MOST_STRINGS).then(|| append_each(&mut strings, next))?;
        Some(strings)
    };
    let mut strings = match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => vec![Vec::new()],
        HirKind::Literal(literal) => vec![folded(&literal.0)],
        HirKind::Class(class) => {
            let unicode = match class {
                Class::Unicode(class) => class,
                Class::Bytes(class) => &class.to_unicode_class()?,
            };
            // A letter has at most four cases.
            let chars = unicode.iter().flat_map(|range| range.start()..=range.end());
            let chars: Vec<_> = chars.take(4 * MOST_STRINGS + 1).collect();
            (chars.len() <= 4 * MOST_STRINGS).then_some(())?;
            chars.into_iter().map(|c| fold_char(c).to_string().into_bytes()).collect()
        }
        HirKind::Capture(group) => exact(&group.sub)?,
        HirKind::Concat(parts) => {
            parts.iter().try_fold(vec![Vec::new()], |strings, part| then(strings, &exact(part)?))?
        }
        HirKind::Alternation(choices) if choices.len() > MOST_STRINGS => return None,
        HirKind::Alternation(choices) => {
            choices.iter().map(exact).collect::<Option<Vec<_>>>()?.concat()
        }
        HirKind::Repetition(Repetition { min, max, sub, .. }) => {
            let (max, once) = (max.filter(|&max| max <= MOST_COPIES)?, exact(sub)?);
            once.iter().all(|it| it.len() * max as usize <= LONGEST_REPEAT).then_some(())?;
            let (mut copies, mut all) = (vec![Vec::new()], Vec::new());
            for count in 0..=max {
                copies = if count > 0 { then(copies, &once)? } else { copies };
                all.extend(copies.iter().filter(|_| count >= *min).cloned());
            }
            all
        }
    };
    strings.sort();
    strings.dedup();
    (strings.len() <= MOST_STRINGS).then_some(strings)
}

/// Replaces `strings` by each of them followed by each of `next`.
fn append_each(strings: &mut Strings, next: &Strings) {
    if let [only] = &next[..] {
        // In place, or a long pattern would take quadratic time.
        return strings.iter_mut().for_each(|string| string.extend(only));
    }
    let pairs = strings.iter().flat_map(|first| next.iter().map(|it| [&first[..], it].concat()));
    *strings = pairs.collect();
}

/// A stray byte of a pattern may match a part of a character, which folding may have changed.
fn folded(literal: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    for chunk in literal.utf8_chunks() {
        fold(chunk.valid().as_bytes(), &mut out);
        out.extend(chunk.invalid().first().map(|_| BREAK));
    }
    out
}
