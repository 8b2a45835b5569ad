//! `--analyzer`, for every command that turns text into terms.

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use extsort_mr::analysis::Analyzer;

#[derive(Args)]
pub struct AnalyzerFlag {
    /// How text becomes terms
    #[arg(long, value_name = "NAME", default_value_t, value_parser = parser())]
    pub analyzer: Analyzer,
}

fn parser() -> impl TypedValueParser<Value = Analyzer> {
    let describe = |analyzer: &Analyzer| {
        PossibleValue::new(analyzer.name()).help(match analyzer {
            Analyzer::Whitespace => "Runs of anything but ASCII white space, unchanged",
            Analyzer::English => "Anserini's English: no stop words, Porter stems",
            Analyzer::Cjk => "Lucene's CJK: bigrams of Han, kana and Hangul",
            _ => "Runs of letters and digits, case-folded; each Han or kana character alone",
        })
    };
    PossibleValuesParser::new(Analyzer::ALL.iter().map(describe)).try_map(|name| name.parse())
}
