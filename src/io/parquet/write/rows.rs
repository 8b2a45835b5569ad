//! From any record to a row of an output.

use std::sync::{Arc, OnceLock};

use super::recast::Recast;
use super::row_writer::RowWriter;
use super::shred::Shredder;
use super::template::Template;
use crate::io::parquet::assemble::Projection;
use crate::value::Value;
use crate::{Error, Result};

/// The rows of one split, and how they become those of an output.
pub(crate) struct RowSource {
    pub projection: Arc<Projection>,
    /// A corpus has one template, so this is planned once.
    recast: OnceLock<Recast>,
}

impl RowSource {
    pub fn new(projection: Arc<Projection>) -> Self {
        Self { projection, recast: OnceLock::new() }
    }
}

impl Template {
    /// Writes the output's form of an input's `row`, with any new value of a field.
    pub fn recast(
        &self,
        (source, row): (&RowSource, &[u8]),
        edit: Option<(&str, &Value<'_>)>,
        out: &mut RowWriter<'_>,
    ) -> Result<()> {
        let from = &*source.projection;
        let recast = match source.recast.get() {
            Some(recast) => recast,
            None => Recast::new(self, from).map(|recast| source.recast.get_or_init(|| recast))?,
        };
        let Some((name, value)) = edit else {
            return recast
                .apply((self, from), row, (&[], &Value::Null), out)
                .map_err(Error::invalid);
        };
        let nodes = recast.nodes_for(self, from, name)?;
        recast.apply((self, from), row, (&nodes, value), out).map_err(Error::invalid)
    }

    /// Writes the row of a record, whose `fields` visits each of its fields.
    pub fn shred(
        &self,
        fields: impl FnOnce(&mut dyn FnMut(&[u8], Value<'_>) -> Result<()>) -> Result<()>,
        out: &mut RowWriter<'_>,
    ) -> Result<()> {
        let mut shredder = Shredder::new(&self.schema, out);
        fields(&mut |name, value| shredder.add(name, &value).map_err(Error::invalid))?;
        shredder.finish().map_err(Error::invalid)
    }
}
