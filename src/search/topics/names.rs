//! What columns, fields and tags call the parts of a topic: by preference, without case or separators.

use super::topic::TopicField;

pub(super) const IDS: &[&str] = &["id", "qid", "queryid", "topicid", "topic", "num", "number"];

pub(super) fn texts(field: TopicField) -> &'static [&'static str] {
    match field {
        TopicField::Title => &["text", "query", "querytext", "question", "title"],
        TopicField::Description => &["desc", "description"],
        TopicField::Narrative => &["narr", "narrative"],
    }
}

/// Where among `names` a column or field is, however it is spelled.
pub(super) fn rank(name: &str, names: &[&str]) -> Option<usize> {
    let plain = name.replace(['_', '-', ' ', '"'], "");
    names.iter().position(|known| known.eq_ignore_ascii_case(plain.trim()))
}

/// Which of the `found` columns or fields has the best of these `names`.
pub(super) fn best(found: &[String], names: &[&str]) -> Option<usize> {
    let ranked = found.iter().enumerate().filter_map(|(at, name)| Some((rank(name, names)?, at)));
    ranked.min().map(|(_, at)| at)
}
