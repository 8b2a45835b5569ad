//! A document's id and text, as views of its record's fields.
//!
//! The text is borrowed from the record, or put together in a buffer. But a record may be an eighth
//! of the cap, and room for a second would come out of every job's buffers. So where the mapper
//! wants nothing else of a record, its text is decoded over it.

use std::ops::Range;

use super::join::join;
use crate::io::format::wanted::no_text;
use crate::io::format::{Escaping, Objects, Parser, Wanted};
use crate::io::{Field, TextSource, no_field};
use crate::{Error, Result};

/// The most bytes in an id.
pub(crate) const LONGEST_ID: usize = 64 << 10;

/// Finds the ids and texts of one file's records.
pub(super) struct View<'a> {
    wanted: &'a Wanted,
    /// The names that the id may have, best first.
    ids: Vec<Field>,
    /// The fields of the text. Of those from `usual` on, only the first with any text is taken.
    texts: Vec<Field>,
    usual: usize,
    /// The fields that the last record's text is made of, by their numbers in `texts`.
    chosen: Vec<usize>,
    /// Where they lie. There are fewer of these if any is not one stretch of the record.
    places: Vec<(Range<usize>, Escaping)>,
    parts: Vec<Range<usize>>,
    has_field: bool,
    buffer: Vec<u8>,
}

impl<'a> View<'a> {
    pub fn new(wanted: &'a Wanted, parser: &dyn Parser) -> Self {
        let fields = |names: Vec<&str>| -> Vec<_> {
            names.into_iter().map(Field::new).filter(|field| parser.may_have(field)).collect()
        };
        let (named, usual) = (fields(wanted.text_names().0), fields(wanted.text_names().1));
        let (chosen, places, parts, buffer) = Default::default();
        let (ids, texts) = (fields(wanted.id_names()), [&named[..], &usual].concat());
        Self {
            wanted,
            ids,
            texts,
            usual: named.len(),
            chosen,
            places,
            parts,
            has_field: false,
            buffer,
        }
    }

    /// Makes `id` that of `raw`, and says whether it has one.
    #[inline]
    pub fn id(&self, parser: &dyn Parser, raw: &[u8], id: &mut Vec<u8>) -> Result<bool> {
        let mut has_id = false;
        id.clear();
        for field in &self.ids {
            let mut is_list = false;
            let through_list = parser.written(raw, field, &mut |written| {
                written.check(field).map_err(Error::invalid)?;
                (has_id, is_list) =
                    (true, written.escaping == Escaping::Json && written.bytes[0] == b'[');
                // No escape takes more than six bytes for one, so a longer id need not be copied.
                check_len(id.len() + written.bytes.len() / 6)?;
                written.append_to(id);
                Ok(())
            })?;
            if through_list || is_list {
                let why = format_args!("the id {:?} is a list", field.name());
                return Err(Error::invalid(why).hint("name another field with --id-field"));
            } else if !id.is_empty() {
                break;
            }
        }
        match &self.wanted.id {
            Some(name) if self.wanted.needs_id && !has_id => {
                Err(Error::invalid(no_field(name, &parser.names(raw))))
            }
            _ => Ok(has_id),
        }
    }

    /// Decides which fields make the text of `raw`. Returns a named one that it lacks.
    #[inline]
    pub fn choose(&mut self, parser: &dyn Parser, raw: &[u8]) -> Result<Option<&Field>> {
        self.chosen.clear();
        self.places.clear();
        self.has_field = false;
        let (is_named, mut lacking) = (!self.wanted.text.is_empty(), None);
        for (number, field) in self.texts.iter().enumerate() {
            let (mut is_found, mut has_text, mut place) = (false, false, None);
            let through_list = parser.written(raw, field, &mut |written| {
                (is_found, has_text) = (true, has_text || !written.is_empty());
                place = written.place_in(raw).map(|place| (place, written.escaping));
                written.check(field).map_err(Error::invalid)
            })?;
            let (is_found, place) = (is_found || through_list, place.filter(|_| !through_list));
            self.has_field |= is_found && (is_named || number >= self.usual);
            lacking = lacking.or((is_named && !is_found).then_some(field));
            // A field may be named twice, as by its name and by its number.
            if has_text && place.as_ref().is_none_or(|place| !self.places.contains(place)) {
                self.chosen.push(number);
                self.places.extend(place);
                if number >= self.usual {
                    break;
                }
            }
        }
        let may_lack = !self.wanted.needs_text || self.wanted.text_is_optional;
        match lacking {
            Some(field) if !self.has_field => {
                Err(Error::invalid(no_field(field.name(), &parser.names(raw))))
            }
            None if !self.has_field && !may_lack => {
                Err(Error::invalid(no_text(&parser.names(raw))))
            }
            _ => Ok(lacking),
        }
    }

    /// Whether there is a text, and all of it lies in the record.
    #[inline]
    pub fn can_decode_in_place(&self) -> bool {
        !self.chosen.is_empty() && self.places.len() == self.chosen.len()
    }

    /// The chosen text, which is written over `raw`.
    #[inline]
    pub fn text_in_place<'r>(&mut self, raw: &'r mut [u8]) -> &'r [u8] {
        self.parts.clear();
        for (place, escaping) in &self.places {
            let text = escaping.decode(&mut raw[place.clone()]);
            self.parts.push(place.start + text.start..place.start + text.end);
        }
        let text = join(raw, &mut self.parts);
        &raw[text]
    }

    /// The chosen text, and where it comes from.
    #[inline]
    pub fn text<'r>(
        &'r mut self,
        parser: &dyn Parser,
        raw: &'r [u8],
    ) -> Result<(&'r [u8], TextSource<'r>)> {
        let Self { texts, chosen, places, buffer, .. } = self;
        let source = match (&chosen[..], &places[..]) {
            _ if !self.has_field => TextSource::Absent,
            (&[only], [(place, escaping)])
                if *escaping != Escaping::Json || raw[place.start] == b'"' =>
            {
                TextSource::Field(&texts[only])
            }
            _ => TextSource::Other,
        };
        if let [only] = chosen[..] {
            return Ok((parser.text(raw, &texts[only], buffer)?.unwrap_or_default(), source));
        }
        buffer.clear();
        for &number in &*chosen {
            parser.append_text(raw, &texts[number], buffer)?;
        }
        Ok((buffer, source))
    }
}

/// Refuses an id of `len` bytes if that is too many.
#[inline]
pub(super) fn check_len(len: usize) -> Result<()> {
    match len {
        ..=LONGEST_ID => Ok(()),
        _ => Err(Error::invalid(format_args!(
            "the id has {len} bytes or more, and the limit is {LONGEST_ID}"
        ))),
    }
}

/// Appends the text of the object `json`: its `fields` joined, or without any the usual ones.
/// A field that it lacks has no text.
pub fn append_json_text(json: &[u8], fields: &[String], out: &mut Vec<u8>) -> Result<()> {
    let mut objects = Objects::default();
    objects.check(json).map_err(Error::invalid)?;
    let wanted = Wanted { text: fields.into(), ..Wanted::default() };
    let mut view = View::new(&wanted, &objects);
    if view.choose(&objects, json).is_ok() || !view.chosen.is_empty() {
        out.extend_from_slice(view.text(&objects, json)?.0);
    }
    Ok(())
}
