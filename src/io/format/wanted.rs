//! Which of a record's fields a job wants, and which of them are its id and its text.

use crate::io::field::{column_number, list, no_field, same_name};
use crate::io::parquet::{Bound, FolderColumns};

/// The names of the id, best first.
pub(crate) const ID_NAMES: [&str; 6] = ["id", "_id", "pid", "docid", "doc_id", "docno"];
pub(crate) const TITLE: &str = "title";
/// The names of the text, best first.
pub(crate) const TEXT_NAMES: [&str; 5] = ["contents", "text", "passage", "body", "content"];

/// What a job asks of its records.
#[derive(Clone, Debug)]
pub(crate) struct Wanted {
    /// The id and the text, as the user named them. Where none is, the usual names are looked for.
    pub id: Option<String>,
    pub text: Vec<String>,
    /// The fields that the mapper will ask for.
    pub others: Vec<String>,
    /// The fields that are written out, or none for all. They are among `others` too.
    pub select: Vec<String>,
    /// The field that the job adds to each record, and an example of its value in JSON.
    pub added: Option<(String, String)>,
    pub needs_id: bool,
    pub needs_text: bool,
    /// Whether a record may lack all the usual fields of a text.
    pub text_is_optional: bool,
    /// Whether the mapper may ask for any field, or write the record out.
    pub whole: bool,
    /// Whether blank lines are records.
    pub blanks: bool,
    /// Whether a plain line's text has the carriage return of its CRLF.
    pub returns: bool,
    /// The columns that folders such as `year=2001` give the Parquet files in them.
    pub folders: FolderColumns,
    /// What every record that the job wants has. Parquet rows that fail one may be left unread.
    pub bounds: Vec<Bound>,
    /// Whether tables have a header, if the user has said.
    pub header: Option<bool>,
    /// The most bytes that a record may have, also once a parser has decompressed it.
    pub largest_record: usize,
}

impl Default for Wanted {
    fn default() -> Self {
        let (id, text, others, select, added) = Default::default();
        Self {
            id,
            text,
            others,
            select,
            added,
            needs_id: true,
            needs_text: true,
            text_is_optional: false,
            whole: false,
            blanks: false,
            returns: false,
            folders: FolderColumns::default(),
            bounds: Vec::new(),
            header: None,
            largest_record: 1 << 20,
        }
    }
}

/// The chosen columns of a table, from 0.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ChosenColumns {
    pub id: Option<usize>,
    pub text: Vec<usize>,
}

impl Wanted {
    /// The fields that the user named.
    pub fn named(&self) -> impl Iterator<Item = &str> {
        self.id.iter().chain(&self.text).chain(&self.others).map(String::as_str)
    }

    /// Whether the mapper looks at more than an id and a text.
    pub fn keeps_records(&self) -> bool {
        self.whole || !self.others.is_empty()
    }

    /// The names that the id may have, best first.
    pub fn id_names(&self) -> Vec<&str> {
        match &self.id {
            _ if !self.needs_id => Vec::new(),
            Some(id) => vec![id],
            None => ID_NAMES.into(),
        }
    }

    /// The fields that are all part of the text, and those of which the first with any text is.
    pub fn text_names(&self) -> (Vec<&str>, Vec<&str>) {
        match &self.text[..] {
            _ if !self.needs_text => Default::default(),
            [] => (vec![TITLE], TEXT_NAMES.into()),
            named => (named.iter().map(String::as_str).collect(), Vec::new()),
        }
    }

    /// Chooses among columns called `names`, or says why it cannot.
    pub fn choose(&self, names: &[String]) -> Result<ChosenColumns, String> {
        let first_of =
            |wanted: &[&str]| wanted.iter().find_map(|name| find(names, name).transpose());
        let named = |name: &String| find(names, name)?.ok_or_else(|| no_field(name, names));
        let mut text = Vec::new();
        if self.needs_text && self.text.is_empty() {
            text.extend(find(names, TITLE)?);
            match first_of(&TEXT_NAMES) {
                None if !self.text_is_optional => return Err(no_text(names)),
                usual => text.extend(usual.transpose()?),
            }
        } else if self.needs_text {
            text = self.text.iter().map(named).collect::<Result<_, _>>()?;
        }
        self.others.iter().try_for_each(|name| find(names, name).map(drop))?;
        let id = || self.id.as_ref().map(named).or_else(|| first_of(&ID_NAMES));
        Ok(ChosenColumns { id: self.needs_id.then(id).flatten().transpose()?, text })
    }
}

/// Whether `name` is one of the usual names of an id or a text.
pub(crate) fn is_usual(name: &str) -> bool {
    ID_NAMES.iter().chain(&TEXT_NAMES).chain(&[TITLE]).any(|usual| same_name(name, usual))
}

/// The one column with the number or the name `wanted`. An exact match wins over the others.
pub(crate) fn find(names: &[String], wanted: &str) -> Result<Option<usize>, String> {
    if let Some(column) = column_number(wanted).filter(|&column| column < names.len()) {
        return Ok(Some(column));
    }
    let exact = names.iter().any(|name| name == wanted);
    let matches =
        |name: &String| if exact { name == wanted } else { same_name(name.trim(), wanted) };
    match (names.iter().position(matches), names.iter().rposition(matches)) {
        (Some(first), Some(last)) if first != last => Err(format!(
            "columns {} and {} are both called {wanted:?}; give the number of one as the field",
            first + 1,
            last + 1
        )),
        (found, _) => Ok(found),
    }
}

pub(crate) fn no_text(found: &[String]) -> String {
    let (usual, found) = (TEXT_NAMES.join(", "), list(found));
    format!("no field has a usual name for text ({usual}); {found}; name one with --text-field")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choose(id: Option<&str>, text: &[&str], names: &[&str]) -> Result<ChosenColumns, String> {
        let owned = |names: &[&str]| names.iter().map(|name| name.to_string()).collect::<Vec<_>>();
        Wanted { id: id.map(String::from), text: owned(text), ..Wanted::default() }
            .choose(&owned(names))
    }

    #[test]
    fn the_usual_names_are_taken_in_order_of_preference() {
        let columns = choose(None, &[], &["body", " Text ", "DOCNO", "Doc ID", "TITLE"]);
        assert_eq!(columns, Ok(ChosenColumns { id: Some(3), text: vec![4, 1] }));
    }

    #[test]
    fn names_and_numbers_replace_the_usual_names() {
        let columns = choose(Some("1"), &["b", "3"], &["a", "B", "title", "b"]);
        assert_eq!(columns, Ok(ChosenColumns { id: Some(0), text: vec![3, 2] }));
    }

    #[test]
    fn a_title_alone_and_a_repeated_name_are_refused() {
        let alone = choose(None, &[], &["title", "abstract"]).unwrap_err();
        assert!(alone.contains(r#"found are "title", "abstract""#), "{alone}");
        let repeated = choose(None, &[], &["text", "id", "text"]).unwrap_err();
        assert!(repeated.starts_with("columns 1 and 3"), "{repeated}");
    }
}
