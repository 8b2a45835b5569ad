//! A job's options, checked and in the form in which the tasks use them.

use std::num::NonZeroUsize;

use super::command::{CommandLine, hadoop_class, no_stand_in};
use super::hash::Hash;
use super::key_fields::KeyFields;
use super::lines::KeyEnd;
use super::options::Stream;
use super::properties::*;
use super::shipped::Shipped;
use crate::{Error, Result};

pub(super) struct StreamPlan {
    pub mapper: Option<CommandLine>,
    pub combiner: Option<CommandLine>,
    pub reducer: Option<CommandLine>,
    pub reducers: usize,
    pub order: StreamOrder,
    /// `None` if the partitions are ranges of keys.
    pub hash: Option<Hash>,
    pub map_key: KeyEnd,
    pub combine_key: KeyEnd,
    pub reduce_key: KeyEnd,
    pub reduce_input_separator: Vec<u8>,
    pub output_separator: Vec<u8>,
    pub exit_matters: bool,
    pub shipped: Vec<Shipped>,
    pub properties: Properties,
}

/// How the mappers' output is sorted.
pub(super) enum StreamOrder {
    Bytes,
    Fields(KeyFields),
    Aggregate,
    /// There are no reducers, so it stays as it is.
    Unsorted,
}

impl StreamPlan {
    /// Checks `job`, and calls `warn` for each property that will have no effect.
    pub fn new(job: &Stream, warn: impl Fn(String)) -> Result<Self> {
        let properties = job.properties.clone();
        properties.check()?;
        for name in properties.unknown() {
            warn(format!("-D {name} has no effect here, but is in the commands' environment"));
        }
        let command = |role, written: Option<&str>| {
            written.map_or(Ok(None), |written| CommandLine::parse(role, written))
        };
        let reducer = job.reducer.as_deref();
        let aggregates = reducer.is_some_and(|it| {
            it.eq_ignore_ascii_case("aggregate")
                || hadoop_class(it) == Some("ValueAggregatorReducer")
        });
        let reducers = match reducer {
            Some("NONE") => 0,
            _ => properties.parse(REDUCES, "a whole number")?.unwrap_or(1),
        };
        let order = match comparator(&properties, &warn)? {
            _ if reducers == 0 => StreamOrder::Unsorted,
            Some(_) if aggregates => {
                return Err(Error::invalid("-reducer aggregate takes no comparator"));
            }
            None if aggregates => StreamOrder::Aggregate,
            fields => fields.map_or(StreamOrder::Bytes, StreamOrder::Fields),
        };
        let hash = partitioner(&properties, &warn)?;
        if job.total_order && (reducers == 0 || properties.get(PARTITIONER).is_some()) {
            return Err(Error::invalid(
                "--total-order needs reducers, and takes the place of -partitioner",
            ));
        }
        // As in Hadoop, `aggregate` brings its own combiner, and a job without reducers has none.
        let has_reducer = matches!(order, StreamOrder::Bytes | StreamOrder::Fields(_));
        let map_key = key_end(&properties, MAP_SEPARATOR, MAP_FIELDS)?;
        let reduce_key = key_end(&properties, REDUCE_SEPARATOR, REDUCE_FIELDS)?;
        let reduce_input_separator = properties.separator(REDUCE_INPUT_SEPARATOR);
        // A combiner's keys must come out as they went in.
        let reads_like_map_output = map_key.separator == reduce_input_separator;
        Ok(Self {
            mapper: command("mapper", job.mapper.as_deref())?,
            combiner: command("combiner", job.combiner.as_deref().filter(|_| has_reducer))?,
            reducer: command("reducer", reducer.filter(|_| has_reducer))?,
            reducers,
            order,
            hash: (!job.total_order).then_some(hash),
            combine_key: if reads_like_map_output { map_key.clone() } else { reduce_key.clone() },
            map_key,
            reduce_key,
            reduce_input_separator,
            output_separator: properties.separator(OUTPUT_SEPARATOR),
            exit_matters: properties.parse(EXIT_MATTERS, "true or false")?.unwrap_or(true),
            shipped: shipped(job)?,
            properties,
        })
    }
}

fn shipped(job: &Stream) -> Result<Vec<Shipped>> {
    let mut shipped: Vec<Shipped> = Vec::new();
    for file in &job.files {
        let file = Shipped::parse(file)?;
        match shipped.iter().find(|other| other.name == file.name) {
            None => shipped.push(file),
            Some(other) if *other == file => {}
            Some(_) => {
                let name = file.name.display();
                return Err(Error::invalid(format_args!("two shipped files are called {name}"))
                    .hint("rename one, as in -files PATH#NAME"));
            }
        }
    }
    Ok(shipped)
}

fn separator(properties: &Properties, name: &str) -> Result<Vec<u8>> {
    let separator = Some(properties.separator(name)).filter(|it| !it.is_empty());
    separator.ok_or_else(|| Error::invalid(format_args!("{name} is empty")))
}

fn key_end(properties: &Properties, name: &str, fields: &str) -> Result<KeyEnd> {
    let fields = properties.parse(fields, "a whole number from 1")?.unwrap_or(NonZeroUsize::MIN);
    Ok(KeyEnd { separator: separator(properties, name)?, fields })
}

fn key_fields(
    properties: &Properties,
    name: &str,
    options: Option<&str>,
) -> Result<Option<KeyFields>> {
    let Some(options) = options.filter(|options| !options.is_empty()) else { return Ok(None) };
    KeyFields::parse(options, separator(properties, KEY_SEPARATOR)?).map(Some).map_err(|word| {
        Error::invalid(format_args!("{name} has the option {word:?}"))
            .hint("there are -n, -r and -kF[.C][nr][,F[.C][nr]], with fields from 1")
    })
}

fn comparator(properties: &Properties, warn: impl Fn(String)) -> Result<Option<KeyFields>> {
    let options = properties.get(COMPARE_KEYS);
    match properties.get(COMPARATOR) {
        Some(class) if hadoop_class(class) == Some("KeyFieldBasedComparator") => {
            key_fields(properties, COMPARE_KEYS, options)
        }
        Some(class) if hadoop_class(class) != Some("Text$Comparator") => {
            Err(no_stand_in("comparator", class))
        }
        _ => {
            if options.is_some() {
                warn(format!(
                    "{COMPARE_KEYS} has no effect without -D {COMPARATOR}=KeyFieldBasedComparator"
                ));
            }
            Ok(None)
        }
    }
}

fn partitioner(properties: &Properties, warn: impl Fn(String)) -> Result<Hash> {
    let first_fields = properties.parse::<usize>(PARTITION_FIELDS, "a whole number")?;
    let first_fields =
        first_fields.map(|count| if count > 0 { format!("-k1,{count}") } else { String::new() });
    let options = first_fields.as_deref().or(properties.get(PARTITION_KEYS));
    let class = properties.get(PARTITIONER).unwrap_or("HashPartitioner");
    match hadoop_class(class) {
        Some("KeyFieldBasedPartitioner") => {
            Ok(key_fields(properties, PARTITION_KEYS, options)?.map_or(Hash::Utf16, Hash::Fields))
        }
        Some("HashPartitioner") => {
            if options.is_some() {
                warn(format!(
                    "{PARTITION_KEYS} has no effect without -partitioner KeyFieldBasedPartitioner"
                ));
            }
            Ok(Hash::Bytes)
        }
        Some("TotalOrderPartitioner") => {
            Err(no_stand_in("partitioner", class).hint("use --total-order"))
        }
        _ => Err(no_stand_in("partitioner", class)),
    }
}
