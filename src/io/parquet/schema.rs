//! The tree of a file's columns, with lists and maps told from the groups that spell them.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::thrift::Thrift;
use super::types::{Annotation, ArrowType, Logical, Physical};
use crate::{Error, Result};

/// The most groups and leaves in a schema, and how deep they may nest.
pub(super) const MOST_NODES: usize = 1 << 16;
pub(super) const DEEPEST: usize = 100;

/// The columns of a file.
pub(crate) struct Schema {
    pub(super) path: PathBuf,
    pub(super) root: Node,
    /// The stored leaves, in the file's order, and then the implied ones.
    pub(super) leaves: Vec<Leaf>,
}

/// A column, or a group or leaf inside one.
#[derive(Clone)]
pub(super) struct Node {
    pub name: String,
    pub repetition: Repetition,
    pub shape: Shape,
    pub children: Vec<Node>,
    /// Only a leaf has a physical type.
    pub physical: Option<Physical>,
    pub logical: Logical,
    pub annotation: Annotation,
    pub origin: LeafOrigin,
    /// What the writer's Arrow schema adds to the type.
    pub arrow: Option<Box<ArrowType>>,
    /// What other programs' metadata says of a column, by the key of that metadata.
    pub notes: Vec<(&'static str, String)>,
    /// The levels of an entry in which this node is present, and repeats, and the numbers of its
    /// leaves. [`Schema::new`] sets both.
    pub levels: Levels,
    pub leaves: Range<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Levels {
    pub repetition: u8,
    pub definition: u8,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Repetition {
    Required,
    Optional,
    Repeated,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Leaf,
    Struct,
    /// A group that only spells a list or a map. Its value is its one child's.
    Wrapper,
    /// The repeated group of a map, whose children are a leaf for the key, and the value.
    Pairs,
}

#[derive(Clone)]
pub(super) struct Leaf {
    pub physical: Physical,
    pub logical: Logical,
    /// The highest levels. An entry has a value if its definition level is this high.
    pub levels: Levels,
    pub origin: LeafOrigin,
}

/// Where a leaf's values come from.
#[derive(Clone)]
pub(super) enum LeafOrigin {
    Stored,
    /// The name of a folder, such as `year=2001`. It is the same section in every row.
    Folder(Vec<u8>),
    /// pandas' `RangeIndex`.
    Counter {
        start: i64,
        step: i64,
    },
}

impl LeafOrigin {
    /// What the row with this `number` has for an implied leaf.
    #[inline]
    pub fn section<'a>(&'a self, number: u64, spare: &'a mut [u8; 9]) -> &'a [u8] {
        match self {
            Self::Stored => &[],
            Self::Folder(section) => section,
            Self::Counter { start, step } => {
                let value = start.wrapping_add(step.wrapping_mul(number as i64));
                spare[0] = 1;
                spare[1..].copy_from_slice(&value.to_le_bytes());
                spare
            }
        }
    }
}

impl Leaf {
    /// Whether its values have a fixed width.
    pub fn has_numbers(&self) -> bool {
        self.physical != Physical::Bytes
    }
}

impl Schema {
    /// What a schema takes for each element, beside its name.
    pub(super) const NODE_MEMORY: usize = 2 * size_of::<Node>() + size_of::<Leaf>() + 64;

    /// The schema of the file at `path`, which has these columns.
    pub(super) fn new(path: &Path, columns: Vec<Node>) -> Self {
        fn number(node: &mut Node, mut levels: Levels, leaves: &mut Vec<Leaf>) {
            levels.definition += u8::from(node.repetition != Repetition::Required);
            levels.repetition += u8::from(node.repetition == Repetition::Repeated);
            let (first, logical, origin) = (leaves.len(), node.logical, node.origin.clone());
            leaves.extend(node.physical.map(|physical| Leaf { physical, logical, levels, origin }));
            node.children.iter_mut().for_each(|child| number(child, levels, leaves));
            (node.levels, node.leaves) = (levels, first..leaves.len());
        }
        let (mut root, mut leaves) = (Node::group("schema", Shape::Struct, columns), Vec::new());
        root.repetition = Repetition::Required;
        number(&mut root, Levels::default(), &mut leaves);
        Self { path: path.into(), root, leaves }
    }

    /// The nodes from a column down to the leaf with this number.
    pub(super) fn path_to(&self, leaf: usize) -> impl Iterator<Item = &Node> {
        let next = move |node: &Node| node.children.partition_point(|it| it.leaves.end <= leaf);
        std::iter::successors(Some(&self.root), move |node| node.children.get(next(node))).skip(1)
    }

    /// The message for a value that the leaf with this number cannot hold.
    pub(super) fn misfit(&self, leaf: usize) -> String {
        let column = self.path_to(leaf).next().map_or("", |column| &column.name);
        format!(
            "the column {column:?} has a value that the type which its other values need would change"
        )
    }
}

impl Node {
    /// An optional group.
    pub fn group(name: &str, shape: Shape, children: Vec<Self>) -> Self {
        Self {
            name: name.into(),
            repetition: Repetition::Optional,
            shape,
            children,
            physical: None,
            logical: Logical::Plain,
            annotation: Annotation::default(),
            origin: LeafOrigin::Stored,
            arrow: None,
            notes: Vec::new(),
            levels: Levels::default(),
            leaves: 0..0,
        }
    }

    /// An optional leaf.
    pub fn leaf(name: &str, physical: Physical, logical: Logical) -> Self {
        let (physical, annotation) = (Some(physical), Annotation::of(logical));
        Self { physical, logical, annotation, ..Self::group(name, Shape::Leaf, Vec::new()) }
    }

    /// The columns that a footer's `SchemaElement`s spell.
    pub fn parse_columns<'a>(
        path: &Path,
        mut elements: impl Iterator<Item = Thrift<'a>>,
    ) -> Result<Vec<Self>> {
        let root = Self::parse(&mut elements, 0).filter(|_| elements.next().is_none());
        let why = format_args!("its schema is malformed, or nests more than {DEEPEST} deep");
        root.map(|root| root.children).ok_or_else(|| Error::damaged(path, why))
    }

    /// Takes a `SchemaElement` and its descendants.
    fn parse<'a>(elements: &mut impl Iterator<Item = Thrift<'a>>, depth: usize) -> Option<Self> {
        use Repetition::*;
        let element = elements.next().filter(|_| depth <= DEEPEST)?;
        let repetition: usize = if depth == 0 { 0 } else { element.int(3)? };
        let name = String::from_utf8_lossy(element.binary(4)?);
        let count = element.int::<u32>(5).unwrap_or(0);
        let children = (0..count).map(|_| Self::parse(elements, depth + 1));
        let mut children = children.collect::<Option<Vec<_>>>()?;
        let (physical, shape) = match element.int::<usize>(1).filter(|_| count == 0 && depth > 0) {
            Some(code) => (Some(Physical::of(code, element.int(2).unwrap_or(0))?), Shape::Leaf),
            None if depth == 0 => (None, Shape::Struct),
            None => (None, group_shape(element, &name, &mut children)),
        };
        Some(Self {
            repetition: *[Required, Optional, Repeated].get(repetition)?,
            physical,
            logical: Logical::parse(element, physical),
            annotation: Annotation::parse(element),
            ..Self::group(&name, shape, children)
        })
    }

    /// Visits this node and all below it, each group before its children.
    pub fn for_each<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.children.iter().for_each(|child| child.for_each(visit));
    }
}

/// The shape of a group, and of its child if it is a list or a map. These are the specification's
/// "backward-compatibility rules".
fn group_shape(element: Thrift<'_>, name: &str, children: &mut [Node]) -> Shape {
    let [child @ Node { repetition: Repetition::Repeated, .. }] = children else {
        return Shape::Struct;
    };
    let is_single = |node: &Node| node.repetition != Repetition::Repeated;
    let logical = element.field(10).and_then(Thrift::variant).map(|(id, _)| id);
    match (logical, element.int::<u8>(6), &child.children[..]) {
        (Some(3), ..) | (_, Some(3), _) => {
            let is_item = child.name == "array" || child.name.strip_suffix("_tuple") == Some(name);
            if !is_item && matches!(&child.children[..], [item] if is_single(item)) {
                child.shape = Shape::Wrapper;
            }
        }
        (Some(2), _, pair) | (_, Some(1 | 2), pair) => match pair {
            [_] => child.shape = Shape::Wrapper,
            [key, _] if key.shape == Shape::Leaf && is_single(key) => child.shape = Shape::Pairs,
            _ => {}
        },
        _ => return Shape::Struct,
    }
    Shape::Wrapper
}
