//! `cooccur`: the word co-occurrence matrix.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use extsort_mr::io::output::Content;
use extsort_mr::jobs::cooccur;
use extsort_mr::{Error, Result};

use crate::analyzer_flag::AnalyzerFlag;
use crate::corpus_flags::{self, CorpusFlags};
use crate::part_flags::PartFlags;
use crate::session::Session;
use crate::{Answer, clobber};

/// Count how often each word stands near each other word
#[derive(Args)]
pub struct Cooccur {
    /// The greatest distance between neighbours
    #[arg(long, value_name = "N", default_value_t = 5)]
    window: usize,
    /// Count only (earlier word, later word)
    #[arg(long)]
    one_sided: bool,
    /// What one pair of neighbours adds
    #[arg(long, default_value = "count")]
    weight: Weight,
    /// Remove words that occur fewer than N times, before distances are measured
    #[arg(long, value_name = "N")]
    min_count: Option<u64>,
    /// Remove all words but those in FILE, which has lines of `word count`
    #[arg(long, value_name = "FILE")]
    vocab: Option<PathBuf>,
    /// Write the vocabulary to FILE; a word's number is its line's
    #[arg(long, value_name = "FILE")]
    save_vocab: Option<PathBuf>,
    /// What is written for each pair
    #[arg(long, default_value = "sum")]
    measure: Measure,
    /// The form of the output [default: mtx if it is named .mtx, else pairs]
    #[arg(long, value_name = "FORM")]
    to: Option<To>,
    #[command(flatten)]
    result: PartFlags,
    #[command(flatten)]
    analyzer: AnalyzerFlag,
    #[command(flatten)]
    corpus: CorpusFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Weight {
    /// 1
    Count,
    /// 1/distance
    Harmonic,
}

#[derive(Clone, Copy, ValueEnum)]
enum Measure {
    /// The sum of the weights
    Sum,
    /// The sum over the first word's total
    Relative,
    /// Pointwise mutual information, where it is positive
    Ppmi,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum To {
    /// w<TAB>u<TAB>value
    Pairs,
    /// w<TAB>u:value u:value
    Stripes,
    /// The binary input of GloVe's `shuffle`
    Glove,
    /// Matrix Market
    Mtx,
}

impl Cooccur {
    pub fn run(self, session: &Session) -> Result<Answer> {
        self.check_outputs()?;
        let (engine, options) = (&session.engine, self.options());
        let corpus = self.corpus.open_with(session, |options| {
            self.vocab.iter().fold(options.long_text(), |options, vocab| options.leave_out(vocab))
        })?;
        self.result.write(session, self.content(), |out| {
            if options.counts_vocabulary() {
                corpus.spool_pipes()?;
            }
            cooccur::run(engine, &corpus, &options, out)
        })?;
        corpus_flags::summarize(session, &corpus);
        Ok(Answer::Yes)
    }

    fn form(&self) -> To {
        let named = self.result.output.as_deref().and_then(Content::of_name);
        self.to.unwrap_or(if named == Some(Content::MatrixMarket) { To::Mtx } else { To::Pairs })
    }

    fn content(&self) -> Content {
        match self.form() {
            To::Pairs | To::Stripes => Content::Tsv,
            To::Glove => Content::Binary("GloVe's records"),
            To::Mtx => Content::MatrixMarket,
        }
    }

    fn check_outputs(&self) -> Result<()> {
        let form = self.form();
        if form == To::Glove && self.result.output.is_none() && io::stdout().is_terminal() {
            return Err(Error::invalid("--to glove is binary: name a file with -o"));
        }
        if matches!(form, To::Glove | To::Mtx) && self.vocab.is_none() && self.save_vocab.is_none()
        {
            return Err(Error::invalid(
                "this matrix has numbers in place of words; keep the words with --save-vocab FILE",
            ));
        }
        self.result.check(self.content())?;
        self.save_vocab.iter().try_for_each(|path| {
            clobber::check_plain("a vocabulary", path).and_then(|()| Content::Text.check(path))
        })
    }

    fn options(&self) -> cooccur::Options {
        let mut options = cooccur::Options::default();
        options.analyzer = self.analyzer.analyzer;
        options.fold_accents = self.analyzer.fold_accents;
        options.window = self.window;
        options.one_sided = self.one_sided;
        options.min_count = self.min_count;
        options.vocabulary = self.vocab.clone();
        options.save_vocabulary = self.save_vocab.clone();
        options.weight = match self.weight {
            Weight::Count => cooccur::Weight::Count,
            Weight::Harmonic => cooccur::Weight::Harmonic,
        };
        options.measure = match self.measure {
            Measure::Sum => cooccur::Measure::Sum,
            Measure::Relative => cooccur::Measure::Relative,
            Measure::Ppmi => cooccur::Measure::Ppmi,
        };
        options.layout = match self.form() {
            To::Pairs => cooccur::Layout::Pairs,
            To::Stripes => cooccur::Layout::Stripes,
            To::Glove => cooccur::Layout::Glove,
            To::Mtx => cooccur::Layout::MatrixMarket,
        };
        options
    }
}
