//! A parsed query: groups of clauses, with leaves of any kind.

/// What the grammar needs to know of an operand's meaning.
pub(crate) trait Leaf: Sized {
    /// The leaf that matches everything, which is written `*:*`.
    fn all() -> Self;

    /// Multiplies its score by `factor`, and gives the product of all its boosts.
    fn boost(&mut self, factor: f32) -> f32 {
        factor
    }

    /// May replace several of a group's leaves by one that means the same.
    fn combine(_clauses: &mut Clauses<Self>) {}
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Node<L> {
    Leaf(L),
    Group(Clauses<L>),
}

/// A match has all the required clauses or, if there are none, one of the optional ones. It has
/// none of the excluded ones.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Clauses<L> {
    pub required: Vec<Node<L>>,
    pub optional: Vec<Node<L>>,
    pub excluded: Vec<Node<L>>,
}

impl<L> Default for Clauses<L> {
    fn default() -> Self {
        Clauses { required: Vec::new(), optional: Vec::new(), excluded: Vec::new() }
    }
}

impl<L: Leaf> Node<L> {
    /// Multiplies the boost of every leaf, and gives the highest.
    pub fn boost(&mut self, factor: f32) -> f32 {
        match self {
            Node::Leaf(leaf) => leaf.boost(factor),
            Node::Group(group) => {
                let nodes = group.required.iter_mut().chain(&mut group.optional);
                nodes.map(|node| node.boost(factor)).fold(0.0, f32::max)
            }
        }
    }
}

impl<L: Leaf> Clauses<L> {
    /// Opens the inner groups that change neither the matches nor the scores. A search can skip
    /// more among clauses that stand side by side.
    pub fn simplified(self) -> Self {
        let mut flat = Clauses { excluded: self.excluded, ..Clauses::default() };
        let alone = self.required.len() + self.optional.len() == 1;
        for node in self.required {
            match node {
                Node::Group(group) if alone || !group.required.is_empty() => flat.absorb(group),
                node => flat.required.push(node),
            }
        }
        for node in self.optional {
            match node {
                Node::Group(group) if alone || group.is_disjunction() => flat.absorb(group),
                node => flat.optional.push(node),
            }
        }
        L::combine(&mut flat);
        flat
    }

    fn absorb(&mut self, group: Self) {
        self.required.extend(group.required);
        self.optional.extend(group.optional);
        self.excluded.extend(group.excluded);
    }

    fn is_disjunction(&self) -> bool {
        self.required.is_empty() && self.excluded.is_empty()
    }

    /// Whether they only exclude, and so match nothing by themselves.
    pub fn is_negative(&self) -> bool {
        self.required.is_empty() && self.optional.is_empty() && !self.excluded.is_empty()
    }

    /// The same clauses, but if they only exclude, they take from all the documents.
    pub fn or_from_all(mut self) -> Self {
        if self.is_negative() {
            self.required.push(Node::Leaf(L::all()));
        }
        self
    }

    /// The clauses as one node, or `None` if there are none.
    pub fn into_node(mut self) -> Option<Node<L>> {
        match (self.required.len() + self.optional.len(), self.excluded.len()) {
            (0, 0) => None,
            (1, 0) => self.required.pop().or(self.optional.pop()),
            _ => Some(Node::Group(self)),
        }
    }

    /// Every leaf that can add to a score.
    pub fn wanted(&self) -> Vec<&L> {
        let nodes = self.required.iter().chain(&self.optional);
        let leaves = nodes.flat_map(|node| match node {
            Node::Group(group) => group.wanted(),
            Node::Leaf(leaf) => vec![leaf],
        });
        leaves.collect()
    }
}
