//! The footer of a committed state: the schema, and where its segments and their deletions lie.

use super::MAX_DOCUMENTS;
use super::bytes::Bytes;
use super::deletions;
use super::layout::{SECTION_TAGS, SegmentMeta, Statistics};
use super::settings::NamedSettings;
use crate::analysis::{Analysis, StopWords};
use crate::codec::varint;
use crate::index::schema::{Detail, Field, FieldKind, MAX_FIELDS, Schema};

/// How a segment's lists are encoded. Segments of several encodings can share a file.
const LIST_ENCODING: u64 = 1;

/// The sections of format 2, which has all their sizes in the order of their tags.
const FORMAT_2_SECTIONS: u8 = 13;

/// Why a footer that passes its checksum cannot be read.
pub(crate) enum Unreadable {
    Malformed,
    /// It has this setting, section or kind of field, which a later release must have added.
    Unknown(String),
}

/// One state of an index file.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Manifest {
    pub schema: Schema,
    /// One past the highest number that has ever been an id. Format 1 does not record it.
    pub next_number: Option<u64>,
    /// In the order of their documents, which need not be that of the file.
    pub segments: Vec<SegmentEntry>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SegmentEntry {
    pub offset: u64,
    pub meta: SegmentMeta,
    pub deletions: Option<DeletionsEntry>,
}

/// Where a segment's set of deleted documents lies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct DeletionsEntry {
    pub offset: u64,
    /// At least one.
    pub count: u32,
    pub checksum: u32,
}

/// What a file holds beside its segments.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ends {
    pub version: u32,
    pub header_bytes: u64,
    pub footer_bytes: u64,
    /// The committed length.
    pub length: u64,
    /// The CRC-32 of all between the header and the footer, unused bytes too. Format 1 has none.
    pub body_checksum: Option<u32>,
}

impl SegmentEntry {
    pub fn deleted(&self) -> u32 {
        self.deletions.map_or(0, |deletions| deletions.count)
    }

    pub fn live(&self) -> u32 {
        self.meta.documents - self.deleted()
    }

    pub fn deletions_bytes(&self) -> u64 {
        self.deletions.map_or(0, |_| deletions::bytes(self.meta.documents))
    }

    fn write(&self, out: &mut Vec<u8>) {
        let mut put = |numbers: &[u64]| numbers.iter().for_each(|&it| varint::push(out, it));
        put(&[LIST_ENCODING, self.offset, self.meta.documents.into()]);
        let sections = SECTION_TAGS.into_iter().zip(self.meta.section_bytes);
        let sections = sections.filter(|&(_, bytes)| bytes > 0);
        put(&[sections.clone().count() as u64]);
        sections.for_each(|(tag, bytes)| put(&[tag.into(), bytes]));
        let fields = &self.meta.fields;
        let used = fields.iter().rposition(|field| *field != Statistics::default());
        let fields = &fields[..used.map_or(0, |last| last + 1)];
        put(&[fields.len() as u64]);
        for field in fields {
            put(&[field.documents, field.length, field.terms, field.tokens, field.postings]);
        }
        put(&[self.deleted().into()]);
        if let Some(deletions) = self.deletions {
            put(&[deletions.offset]);
            out.extend(deletions.checksum.to_le_bytes());
        }
    }
}

impl Manifest {
    /// A manifest of no segments.
    pub fn new(schema: Schema) -> Manifest {
        Manifest { schema, next_number: Some(0), segments: Vec::new() }
    }

    /// The footer: the manifest, the body's checksum, and then their size and checksum.
    pub fn footer(&self, body_checksum: u32) -> Vec<u8> {
        let mut out = Vec::new();
        write_schema(&self.schema, &mut out);
        self.named_settings().write(&mut out);
        varint::push(&mut out, self.next_number.map_or(0, |number| number + 1));
        varint::push(&mut out, self.segments.len() as u64);
        self.segments.iter().for_each(|segment| segment.write(&mut out));
        out.extend(body_checksum.to_le_bytes());
        out.extend((out.len() as u32).to_le_bytes());
        out.extend(crc32fast::hash(&out).to_le_bytes());
        out
    }

    /// The footer that ends `file`, if it passes its checksum.
    pub fn find_footer(file: &[u8]) -> Option<&[u8]> {
        let (rest, checksum) = file.split_last_chunk()?;
        let size = u32::from_le_bytes(*rest.last_chunk()?) as usize;
        let start = rest.len().checked_sub(size + 4)?;
        (crc32fast::hash(&rest[start..]) == u32::from_le_bytes(*checksum)).then(|| &file[start..])
    }

    /// Reads a footer of format 2 or later into its manifest and the body's checksum.
    pub fn read(footer: &[u8], version: u32) -> Result<(Manifest, u32), Unreadable> {
        let mut reader = FooterReader { bytes: Bytes(footer), version, unknown: None };
        let read = reader.footer();
        match reader.unknown {
            Some(what) => Err(Unreadable::Unknown(what)),
            None => read.ok_or(Unreadable::Malformed),
        }
    }

    /// All that format 2 had no place for. Each line has its twin in the next function.
    fn named_settings(&self) -> NamedSettings {
        let mut settings = NamedSettings::default();
        let stop_words = self.schema.analysis.stop_words;
        settings
            .put("stop words", &stop_words.map(|it| Vec::from_iter(it.iter().map(String::from))));
        settings.put("reading", &self.schema.reading);
        settings.put("substrings", &self.schema.substrings);
        settings
    }

    fn take_named_settings(&mut self, settings: &mut NamedSettings) -> Option<()> {
        let stop_words: Option<Vec<String>> = settings.take("stop words")?;
        self.schema.analysis.stop_words = stop_words.map(StopWords::new);
        self.schema.reading = settings.take("reading")?;
        self.schema.substrings =
            settings.take("substrings").filter(|&it: &bool| self.schema.stored || !it)?;
        Some(())
    }
}

fn write_schema(schema: &Schema, out: &mut Vec<u8>) {
    let Analysis { analyzer, fold_accents, revision, .. } = schema.analysis;
    out.push(revision);
    varint::push_bytes(out, analyzer.name().as_bytes());
    out.extend(<[u8; 3]>::from(schema.unicode_version));
    out.extend([
        fold_accents.into(),
        schema.detail.code(),
        schema.stored.into(),
        schema.records.into(),
    ]);
    varint::push(out, schema.fields.len() as u64);
    for field in &schema.fields {
        out.push(field.kind as u8);
        varint::push_bytes(out, field.name.as_bytes());
    }
    for names in [schema.id_field.as_slice(), &schema.joined_fields] {
        varint::push(out, names.len() as u64);
        names.iter().for_each(|name| varint::push_bytes(out, name.as_bytes()));
    }
}

/// Reads the parts of a footer in order. Each method gives `None` if it cannot go on.
struct FooterReader<'a> {
    bytes: Bytes<'a>,
    version: u32,
    /// What stopped the reading, if that was a feature of a later release and not damage.
    unknown: Option<String>,
}

impl FooterReader<'_> {
    fn footer(&mut self) -> Option<(Manifest, u32)> {
        let mut manifest = Manifest::new(self.schema()?);
        if self.version > 2 {
            let mut settings = NamedSettings::read(&mut self.bytes)?;
            manifest.take_named_settings(&mut settings)?;
            if let Some(name) = settings.unknown() {
                return self.refuse(format!("the setting {name:?}"));
            }
        } else {
            let Schema { id_field, joined_fields, reading, .. } = &mut manifest.schema;
            reading.extend(id_field.iter().map(|name| ("--id-field".into(), name.clone())));
            reading.extend(joined_fields.iter().map(|name| ("--text-field".into(), name.clone())));
        }
        let [next_number, count] = self.bytes.varints()?;
        manifest.next_number = next_number.checked_sub(1);
        let segments = (0..count).map(|_| self.segment(&manifest.schema));
        manifest.segments = segments.collect::<Option<_>>()?;
        let body_checksum = self.bytes.u32().filter(|_| self.bytes.0.len() == 8)?;
        Some((manifest, body_checksum))
    }

    fn schema(&mut self) -> Option<Schema> {
        let (revision, analyzer) = (self.bytes.u8()?, self.bytes.text()?);
        let Ok(analyzer) = analyzer.parse() else {
            return self.refuse(format!("the analyzer {analyzer:?}"));
        };
        let unicode_version = self.bytes.array::<3>()?.into();
        let [fold_accents @ 0..=1, detail, stored @ 0..=1, records] = self.bytes.array()? else {
            return None;
        };
        let analysis = Analysis { revision, ..Analysis::new(analyzer, fold_accents == 1) };
        let detail = Detail::of_code(detail)?;
        let count = self.bytes.varint().filter(|&count| count <= MAX_FIELDS as u64)?;
        let schema = Schema {
            unicode_version,
            records: records == 1,
            fields: (0..count).map(|_| self.field()).collect::<Option<_>>()?,
            id_field: self.names()?.pop(),
            joined_fields: self.names()?,
            ..Schema::nameless(analysis, detail, stored == 1)
        };
        let in_order = schema.fields.is_sorted_by_key(|field| field.kind);
        (in_order && records <= stored).then_some(schema)
    }

    fn field(&mut self) -> Option<Field> {
        let kind = self.bytes.u8()?;
        match FieldKind::ALL.get(usize::from(kind)) {
            Some(&kind) => Some(Field { kind, name: self.bytes.text()? }),
            None => self.refuse(format!("a field of kind {kind}")),
        }
    }

    fn names(&mut self) -> Option<Vec<String>> {
        (0..self.bytes.varint()?).map(|_| self.bytes.text()).collect()
    }

    fn segment(&mut self, schema: &Schema) -> Option<SegmentEntry> {
        let [encoding, offset] = self.bytes.varints()?;
        if encoding != LIST_ENCODING {
            return self.refuse(format!("lists in encoding {encoding}"));
        }
        let documents = self.bytes.varint32().filter(|&documents| documents <= MAX_DOCUMENTS)?;
        let mut meta = SegmentMeta { documents, ..SegmentMeta::default() };
        self.directory(&mut meta)?;
        meta.fields = self.statistics(schema)?;
        let bytes = &mut self.bytes;
        let deletions = match bytes.varint32().filter(|&count| count <= documents)? {
            0 => None,
            count => {
                Some(DeletionsEntry { count, offset: bytes.varint()?, checksum: bytes.u32()? })
            }
        };
        Some(SegmentEntry { offset, meta, deletions })
    }

    /// Reads the sizes of a segment's sections.
    fn directory(&mut self, meta: &mut SegmentMeta) -> Option<()> {
        if self.version == 2 {
            return (0..FORMAT_2_SECTIONS)
                .try_for_each(|tag| meta.set_size(tag, self.bytes.varint()?));
        }
        for _ in 0..self.bytes.varint()? {
            let [tag, bytes] = self.bytes.varints()?;
            if u8::try_from(tag).ok().and_then(|tag| meta.set_size(tag, bytes)).is_none() {
                return self.refuse(format!("a section with the tag {tag}"));
            }
        }
        Some(())
    }

    /// Reads the counts of a segment's fields. Those that are left out at the end are empty.
    fn statistics(&mut self, schema: &Schema) -> Option<Vec<Statistics>> {
        let count = match self.version {
            2 => schema.source_field() + 1,
            _ => self.bytes.varint32()? as usize,
        };
        let mut fields = vec![Statistics::default(); schema.field_count()];
        let Some(listed) = fields.get_mut(..count) else {
            return self.refuse("a hidden field".into());
        };
        for field in listed {
            let [documents, length, terms, tokens, postings] = self.bytes.varints()?;
            *field = Statistics { documents, length, terms, tokens, postings };
        }
        Some(fields)
    }

    fn refuse<T>(&mut self, what: String) -> Option<T> {
        self.unknown = Some(what);
        None
    }
}
