//! Makes a step of the nodes that a capture has put into a builder's graph.

use std::collections::HashSet;
use std::sync::Arc;

use hip_sys::{hipGraphNode_t, hipGraphNodeType};

use super::capture::Notes;
use super::description::Description;
use super::raw;
use super::steps::{Role, Step};
use crate::{Node, Result};

impl Description {
    /// A node that the next step ends in, given its last nodes. On another queue, HIP waits only
    /// for the start of a host function, so that gets a join behind it.
    pub(super) fn outlet_for(&mut self, last: &[usize]) -> Result<usize> {
        match *last {
            [node] if self.node_type(node)? != hipGraphNodeType::hipGraphNodeTypeHost => Ok(node),
            _ => self.add_join(self.steps.len(), last),
        }
    }

    /// The nodes that a capture has just added.
    fn unlisted(&self) -> Result<Vec<hipGraphNode_t>> {
        let listed: HashSet<_> = self.nodes.iter().map(|entry| entry.raw.0).collect();
        let mut nodes = self.raw.nodes()?;
        nodes.retain(|raw| !listed.contains(raw));
        Ok(nodes)
    }

    pub(super) fn discard_unlisted(&mut self) -> Result<()> {
        // SAFETY: the nodes are live, and nothing else knows them.
        let destroy = |node| unsafe { call!(hipGraphDestroyNode(node)) };
        self.unlisted()?.into_iter().try_for_each(destroy)
    }

    pub(super) fn push_capture(&mut self, notes: Notes) -> Result<Node> {
        let (mut first, mut last) = (Vec::new(), Vec::new());
        for node in self.unlisted()? {
            let index = self.enter(
                node,
                self.steps.len(),
                notes.copies.get(&node.addr()).copied(),
            );
            // SAFETY: the node is live.
            let (before, after) = unsafe { (raw::dependencies(node)?, raw::dependents(node)?) };
            first.extend(before.is_empty().then_some(index));
            last.extend(after.is_empty().then_some(index));
        }
        let outlet = self.outlet_for(&last)?;
        first.extend(first.is_empty().then_some(outlet));
        let node = first[0];
        let mut step = Step::new(Role::Captured, Arc::new(notes.holdings), node);
        (step.inlets, step.outlet) = (first, outlet);
        self.push_step(step).map(|()| self.node(node))
    }
}
