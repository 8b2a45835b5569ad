//! Connected components: in a table if it fits, and otherwise by rounds of sorting.
//!
//! The rounds are *large-star* and *small-star* (Kiveris and others, "Connected Components in
//! MapReduce and Beyond", 2014). Each moves edges towards a component's least node without breaking
//! it, and a chain of n nodes takes about log n of them.

use super::document::Doc;
use super::join::each_once;
use crate::Result;
use crate::mapreduce::{Dataset, Emitter, Engine, Job};
use crate::memory::Array;

/// Edges, each from a document to a lesser one.
pub(super) type Edges = Dataset<Doc, Doc>;

/// The counter of the nodes that a round found to be neither a star's centre nor one of its leaves.
const UNSETTLED: &str = "unsettled_documents";

/// Each document that has an edge, in order, with the least document of its component.
pub(super) fn roots(engine: &Engine, job: &Job, edges: Edges) -> Result<Dataset<Doc, Doc>> {
    let job = job.clone().emits().sort_values();
    let edges = distinct(&job, edges)?;
    // Choosing inside the step records the choice together with its result, so a resumed job is
    // never held to a table that its cap has no room for.
    let roots = engine
        .dataset("the components, if they fit in a table", |out| in_table(engine, &edges, out))?;
    if roots.is_empty() && !edges.is_empty() { by_rounds(engine, &job, edges) } else { Ok(roots) }
}

/// The pairs in order, each once.
fn distinct(job: &Job<Doc, Doc>, pairs: Edges) -> Result<Edges> {
    let by_node = job.shuffle(pairs)?;
    by_node.collect_fn(|node, others, out| {
        let node = node.decode()?;
        each_once(others).try_for_each(|other| out.emit(&node, &other?))
    })
}

/// Union-find. It emits nothing if the table does not fit.
fn in_table(engine: &Engine, edges: &Edges, out: &mut Emitter<Doc, Doc>) -> Result<()> {
    let ends = 2 * edges.len() as usize;
    let bytes = ends * (size_of::<u128>() + size_of::<u32>());
    let room = (engine.budget().available() / 8 * 7).min(engine.config().buffer_limit);
    if bytes > room || ends > u32::MAX as usize {
        return Ok(());
    }
    let _memory = engine.budget().reserve("the table of components", bytes)?;
    let mut nodes = Array::<u128>::new(ends)?;
    for (edge, ends) in edges.read()?.zip(nodes.as_chunks_mut().0) {
        *ends = <[Doc; 2]>::from(edge?).map(Doc::to_bits);
    }
    nodes.sort_unstable();
    let mut len = 0;
    for at in 0..ends {
        nodes[len] = nodes[at];
        len += usize::from(len == 0 || nodes[len - 1] != nodes[at]);
    }
    let (nodes, mut parents) = (&nodes[..len], Array::<u32>::new(len)?);
    parents.iter_mut().zip(0..).for_each(|(parent, node)| *parent = node);

    for edge in edges.read()? {
        engine.check_cancelled()?;
        let number = |doc: Doc| nodes.partition_point(|node| *node < doc.to_bits()) as u32;
        let [a, b] = <[Doc; 2]>::from(edge?).map(|doc| find(&mut parents, number(doc)));
        parents[a.max(b) as usize] = a.min(b);
    }
    (0..len).try_for_each(|node| {
        let root = find(&mut parents, node as u32) as usize;
        out.emit(&Doc::from_bits(nodes[node]), &Doc::from_bits(nodes[root]))
    })
}

/// The root of `node`. It halves the path on the way.
fn find(parents: &mut [u32], mut node: u32) -> u32 {
    while parents[node as usize] != node {
        parents[node as usize] = parents[parents[node as usize] as usize];
        node = parents[node as usize];
    }
    node
}

fn by_rounds(engine: &Engine, job: &Job<Doc, Doc>, mut edges: Edges) -> Result<Dataset<Doc, Doc>> {
    let unsettled = || engine.stats().counters.get(UNSETTLED).copied();
    loop {
        let before = unsettled();
        edges = large_star(job, edges)?;
        if unsettled() == before {
            break;
        }
        edges = small_star(job, edges)?;
    }
    // Every edge now leads from a leaf to its root.
    let with_roots = job.map_only_fn(&edges, |(leaf, root), out| {
        out.emit(&leaf, &root)?;
        out.emit(&root, &root)
    })?;
    distinct(job, with_roots)
}

/// Joins each node's greater neighbours to the least of all its neighbours and itself.
fn large_star(job: &Job<Doc, Doc>, edges: Edges) -> Result<Edges> {
    let by_node =
        job.map_fn(&edges, |(a, b), out| out.emit(&a, &b).and_then(|()| out.emit(&b, &a)))?;
    drop(edges);
    by_node.collect_fn(|node, neighbours, out| {
        let node: Doc = node.decode()?;
        let (mut least, mut count) = (node, 0u64);
        for neighbour in each_once(neighbours) {
            let neighbour = neighbour?;
            (least, count) = (least.min(neighbour), count + 1);
            if neighbour > node {
                out.emit(&neighbour, &least)?;
            }
        }
        if least < node && count > 1 {
            out.tally().count(UNSETTLED, 1);
        }
        Ok(())
    })
}

/// Joins each node and its lesser neighbours to the least of those.
fn small_star(job: &Job<Doc, Doc>, edges: Edges) -> Result<Edges> {
    job.shuffle(edges)?.collect_fn(|node, lesser, out| {
        let mut lesser = each_once(lesser);
        let Some(least) = lesser.next().transpose()? else { return Ok(()) };
        out.emit(&node.decode()?, &least)?;
        lesser.try_for_each(|neighbour| out.emit(&neighbour?, &least))
    })
}
