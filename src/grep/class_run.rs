//! A prefilter for patterns without a literal, such as `[0-9a-f]{40}`.
//!
//! The regex engine would take such a pattern through its automaton a byte at a time. But every
//! match has a run of bytes from known classes, and vector instructions can test a few places of
//! that run at 64 offsets at once.

use regex_syntax::hir::{Class, Hir, HirKind, Repetition};

use crate::platform::simd::{matches, widest};

/// The longest run that is kept, and the most parts of a pattern that are looked at.
const LONGEST: usize = 64;
const MOST_STEPS: usize = 4096;
const PROBES: usize = 4;
const RANGES: usize = 3;
/// It pays if the probes are likely to pass at most this share of the offsets.
const MOST_PASSING: f64 = 0.02;

/// A bit for each ASCII character.
type AsciiSet = u128;

/// Classes that some consecutive bytes of any match belong to, unless the match has a byte beyond ASCII.
#[derive(Clone, Debug)]
pub(super) struct ClassRun {
    classes: Vec<AsciiSet>,
    probes: [Probe; PROBES],
    /// 0x80 if the run's classes have members beyond ASCII, so that any such byte may be a match's.
    high_bit: u8,
}

/// A place in the run, and ranges that cover its class, each as its first byte and its width less one.
#[derive(Clone, Copy, Debug)]
struct Probe {
    offset: usize,
    ranges: [(u8, u8); RANGES],
}

impl ClassRun {
    /// The rarest run of `hir`, if it is rare enough.
    pub fn of(hir: &Hir) -> Option<ClassRun> {
        let mut runs = Runs::default();
        runs.push(hir);
        runs.end_run();
        let Run { classes, is_unicode } = runs.best?;
        // Among equally rare places, neighbours are the likeliest to pass together.
        let mut places = Vec::from_iter(0..classes.len());
        places.sort_by_key(|&at| (weight(classes[at]), at.reverse_bits()));
        places.truncate(PROBES);
        let passing = share(places.iter().map(|&at| classes[at]));
        let probe = |number: usize| {
            let offset = places[number % places.len()];
            Probe { offset, ranges: cover(classes[offset]) }
        };
        let (probes, high_bit) = (std::array::from_fn(probe), if is_unicode { 0x80 } else { 0 });
        (passing <= MOST_PASSING).then_some(ClassRun { classes, probes, high_bit })
    }

    /// The first offset at which the run may start. No line before it has a match.
    pub fn find(&self, text: &[u8]) -> Option<usize> {
        widest(
            #[inline(always)]
            || {
                let mut start = 0;
                while let Some(window) = text.get(start..start + 64 + LONGEST) {
                    let mut passed = self.probe(window);
                    while passed != 0 {
                        let at = start + passed.trailing_zeros() as usize;
                        if self.may_start(&text[at..]) {
                            return Some(at);
                        }
                        passed &= passed - 1;
                    }
                    start += 64;
                }
                (start..text.len()).find(|&at| self.may_start(&text[at..]))
            },
        )
    }

    /// A bit for each of the first 64 offsets of `window` that passes all the probes.
    #[inline(always)]
    fn probe(&self, window: &[u8]) -> u64 {
        let mut passes = [u8::MAX; 64];
        for Probe { offset, ranges } in &self.probes {
            for (pass, byte) in passes.iter_mut().zip(&window[*offset..][..64]) {
                let has =
                    |any, &(first, width): &(u8, u8)| any | (byte.wrapping_sub(first) <= width);
                *pass &= if ranges.iter().fold(false, has) { u8::MAX } else { 0 };
            }
        }
        for (pass, byte) in passes.iter_mut().zip(&window[..64]) {
            *pass |= byte & self.high_bit;
        }
        !matches(&passes, 0)
    }

    #[inline(always)]
    fn may_start(&self, text: &[u8]) -> bool {
        let has = |(class, &byte): (&AsciiSet, &u8)| byte < 0x80 && class >> byte & 1 == 1;
        text[0] & self.high_bit != 0
            || text.len() >= self.classes.len() && self.classes.iter().zip(text).all(has)
    }
}

#[derive(Default)]
struct Run {
    classes: Vec<AsciiSet>,
    is_unicode: bool,
}

/// Goes through a pattern from left to right, and keeps the rarest run.
#[derive(Default)]
struct Runs {
    open: Run,
    best: Option<Run>,
    steps: usize,
}

impl Runs {
    fn push(&mut self, hir: &Hir) {
        self.steps += 1;
        match hir.kind() {
            _ if self.steps > MOST_STEPS => self.end_run(),
            HirKind::Empty | HirKind::Look(_) => {}
            HirKind::Literal(literal) => {
                literal.0.iter().for_each(|&byte| self.push_class([(byte.into(), byte.into())]));
            }
            HirKind::Class(Class::Unicode(class)) => {
                self.push_class(class.iter().map(|it| (it.start().into(), it.end().into())));
            }
            HirKind::Class(Class::Bytes(class)) => {
                self.push_class(class.iter().map(|it| (it.start().into(), it.end().into())));
            }
            HirKind::Capture(group) => self.push(&group.sub),
            HirKind::Concat(parts) => parts.iter().for_each(|part| self.push(part)),
            HirKind::Repetition(Repetition { min, max, sub, .. }) => {
                let copies = (*min).min(LONGEST as u32);
                (0..copies).for_each(|_| self.push(sub));
                if *max != Some(copies) {
                    // As many copies come before what follows.
                    self.end_run();
                    (0..copies).for_each(|_| self.push(sub));
                }
            }
            HirKind::Alternation(_) => self.end_run(),
        }
    }

    fn push_class(&mut self, ranges: impl IntoIterator<Item = (u32, u32)>) {
        let (mut class, mut is_unicode) = (0, false);
        for (first, last) in ranges {
            (first..=last.min(0x7f)).for_each(|byte| class |= 1 << byte);
            is_unicode |= last > 0x7f;
        }
        if class == 0 || self.open.classes.len() == LONGEST {
            self.end_run();
        }
        if class != 0 {
            self.open.classes.push(class);
            self.open.is_unicode |= is_unicode;
        }
    }

    fn end_run(&mut self) {
        let share = |run: &Run| share(run.classes.iter().copied());
        let run = std::mem::take(&mut self.open);
        if share(&run) < self.best.as_ref().map_or(1.0, share) {
            self.best = Some(run);
        }
    }
}

/// About how many of 1,000 bytes of text are in a class.
fn weight(class: AsciiSet) -> u32 {
    let of_byte = |byte: u8| match byte {
        b' ' => 120,
        b'a'..=b'z' => 22,
        b'0'..=b'9' | b'\t' | b'\n' => 7,
        b'A'..=b'Z' => 4,
        b'!'..=b'~' => 3,
        _ => 1,
    };
    (0..0x80).filter(|byte| class >> byte & 1 == 1).map(of_byte).sum()
}

/// About what share of offsets has bytes of all these classes, each in its place.
fn share(classes: impl Iterator<Item = AsciiSet>) -> f64 {
    classes.map(|class| (f64::from(weight(class)) / 1000.0).min(1.0)).product()
}

/// Ranges that have all of a class, which is not empty. They bridge the narrowest gaps in it.
fn cover(class: AsciiSet) -> [(u8, u8); RANGES] {
    let mut ranges =
        Vec::from_iter((0..0x80u8).filter(|it| class >> it & 1 == 1).map(|it| (it, it)));
    while ranges.len() > RANGES {
        let gap = |&at: &usize| ranges[at].0 - ranges[at - 1].1;
        let at = (1..ranges.len()).min_by_key(gap).unwrap_or(1);
        ranges[at - 1].1 = ranges.remove(at).1;
    }
    std::array::from_fn(|at| ranges[at % ranges.len()]).map(|(first, last)| (first, last - first))
}
