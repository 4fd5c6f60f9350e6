//! Changing one node of a graph that is ready to launch.

use std::mem::discriminant;
use std::sync::Arc;

use hip_sys::{hipGraphExec_t, hipGraphNodeType};

use super::description::Description;
use super::steps::Role;
use super::work::Work;
use super::{Fit, State};
use crate::{
    Error, ErrorKind, Event, Graph, Grid, Launch, Node, Pitched, Pod, Result, Slice, SliceMut,
};

/// # Changing a node
///
/// These change a node that the [`GraphBuilder`](crate::GraphBuilder)'s method of the same kind
/// added, and leave the edges as they are. Each waits for earlier launches. The graph lets go of
/// what the node used before.
///
/// They fail on any other node, on empty work, and if the new operands would race with a node
/// that no path joins to this one.
impl Graph {
    /// Gives a kernel's node other arguments, another grid, or another kernel.
    ///
    /// # Safety
    ///
    /// As for [`GraphBuilder::kernel`](crate::GraphBuilder::kernel).
    #[doc(alias("hipGraphExecKernelNodeSetParams", "hipGraphKernelNodeSetParams"))]
    pub unsafe fn set_kernel(&mut self, node: Node, launch: &Launch<'_>, grid: Grid) -> Result<()> {
        let work = Work::kernel(&self.stream, launch, grid)?;
        let empty = || Error::invalid("set_kernel", "the grid is empty; switch the node off");
        self.set("set_kernel", node, &work.ok_or_else(empty)?)
    }

    /// Gives a copy other operands. With host-visible memory, the graph is built anew.
    #[doc(alias("hipGraphExecMemcpyNodeSetParams1D", "hipGraphMemcpyNodeSetParams1D"))]
    pub fn set_copy<'a, 'b, T: Pod>(
        &mut self,
        node: Node,
        source: impl Into<Slice<'a, T>>,
        destination: impl Into<SliceMut<'b, T>>,
    ) -> Result<()> {
        let work = Work::copy(&self.stream, source.into(), destination.into())?;
        let empty = || Error::invalid("set_copy", "the ranges are empty");
        self.set("set_copy", node, &work.ok_or_else(empty)?)
    }

    /// Gives a pitched copy another box or other operands, both in device memory.
    #[doc(alias("hipGraphExecMemcpyNodeSetParams", "hipGraphMemcpyNodeSetParams"))]
    pub fn set_copy_3d<'a, 'b, T: Pod>(
        &mut self,
        node: Node,
        source: Pitched<impl Into<Slice<'a, T>>>,
        destination: Pitched<impl Into<SliceMut<'b, T>>>,
        extent: [usize; 3],
    ) -> Result<()> {
        let (source, mut destination) = (source.map(Into::into), destination.map(Into::into));
        let work = Work::pitched_copy(&self.stream, &source, &mut destination, extent)?;
        let unfit = || Error::invalid("set_copy_3d", "the box is empty, or not in device memory");
        self.set("set_copy_3d", node, &work.ok_or_else(unfit)?)
    }

    /// Makes a node wait for another event.
    #[doc(alias("hipGraphExecEventWaitNodeSetEvent", "hipGraphEventWaitNodeSetEvent"))]
    pub fn set_event(&mut self, node: Node, event: &Event) -> Result<()> {
        self.set("set_event", node, &Work::wait(event))
    }

    /// Gives a fill another range or value, which must repeat every 1, 2 or 4 bytes.
    #[doc(alias("hipGraphExecMemsetNodeSetParams", "hipGraphMemsetNodeSetParams"))]
    pub fn set_fill<'a, T: Pod>(
        &mut self,
        node: Node,
        destination: impl Into<SliceMut<'a, T>>,
        value: T,
    ) -> Result<()> {
        let work = Work::fill(&self.stream, destination.into(), value)?;
        let reason = "the range is empty, or the value does not repeat every 1, 2 or 4 bytes";
        self.set(
            "set_fill",
            node,
            &work.ok_or_else(|| Error::invalid("set_fill", reason))?,
        )
    }

    /// Gives a host function's node another function.
    #[doc(alias("hipGraphExecHostNodeSetParams", "hipGraphHostNodeSetParams"))]
    pub fn set_host_function(
        &mut self,
        node: Node,
        function: impl Fn() + Send + Sync + 'static,
    ) -> Result<()> {
        self.set("set_host_function", node, &Work::host(function))
    }

    /// Replaces a child with a copy of another graph, of any shape. The graph is built anew.
    #[doc(alias = "hipGraphExecChildGraphNodeSetParams")]
    pub fn set_child(&mut self, node: Node, child: &Self) -> Result<()> {
        let child = child.lock_as_child_on(&self.stream)?;
        self.change(|state| {
            let description = &mut state.description;
            let (index, step) = description.find("set_child", node, Role::Child)?;
            let new = description.add_child(&child.description)?;
            // The joins on either side of it.
            let (inlet, outlet) = (index - 1, index + 1);
            let linked = (description.add_edge(description.raw_node(inlet), new))
                .and_then(|()| description.add_edge(new, description.raw_node(outlet)));
            let mut unwanted = new;
            if linked.is_ok() {
                unwanted = std::mem::replace(&mut description.nodes[index].raw.0, new);
                description.steps[step].holdings = Arc::new(child.description.holdings());
                (state.fit, state.operands) = (Fit::Stale, None);
            }
            // SAFETY: the node is live, and is not listed.
            unsafe { call!(hipGraphDestroyNode(unwanted)) }.and(linked)
        })
    }

    /// Switches a kernel, a fill or a copy off or on. The nodes after it run all the same.
    ///
    /// HIP would drop the node's edges between branches. So a graph with branches is built anew,
    /// and runs its nodes one after the other for as long as any is off.
    ///
    /// # Errors
    ///
    /// For a captured node, and for one of another kind.
    #[doc(alias = "hipGraphNodeSetEnabled")]
    pub fn set_enabled(&mut self, node: Node, is_enabled: bool) -> Result<()> {
        let is_captured = self.read(|description| {
            let step = description.nodes[description.index_of("set_enabled", node)?].step;
            Ok(description.steps[step].role == Role::Captured)
        })?;
        if is_captured {
            let reason = "a captured node may be one that a library's next kernel relies on; \
                          see `set_enabled_unchecked`";
            return Err(Error::invalid("set_enabled", reason));
        }
        // SAFETY: whoever added a kernel has vouched for it with any contents of its buffers.
        unsafe { self.set_enabled_unchecked(node, is_enabled) }
    }

    /// As [`set_enabled`](Self::set_enabled), for captured nodes too.
    ///
    /// # Safety
    ///
    /// No kernel needs this node's work to stay within its buffers, as one of a library may that
    /// finds indices or addresses in its workspace.
    pub unsafe fn set_enabled_unchecked(&mut self, node: Node, is_enabled: bool) -> Result<()> {
        self.change(|state| {
            let description = &mut state.description;
            let index = description.index_of("set_enabled", node)?;
            if !description.can_be_switched(index)? {
                let reason = "HIP can switch only a kernel, a fill or a copy";
                return Err(Error::refused(
                    "set_enabled",
                    ErrorKind::NotSupported,
                    reason,
                ));
            }
            if !description.is_chain()? {
                state.fit = Fit::Stale;
            }
            description.nodes[index].is_enabled = is_enabled;
            let raw = description.raw_node(index);
            // SAFETY: the node is one that the idle graph was made from.
            state.apply(|exec| unsafe {
                call!(hipGraphNodeSetEnabled(exec, raw, is_enabled.into()))
            });
            Ok(())
        })
    }

    fn set(&mut self, operation: &'static str, node: Node, work: &Work<'_>) -> Result<()> {
        self.change(|state| {
            let description = &mut state.description;
            let (index, step) = description.find(operation, node, work.role)?;
            let raw = description.raw_node(index);
            let has_same_operands = description.steps[step]
                .holdings
                .has_operands_of(&work.holdings);
            if !has_same_operands {
                description.ensure_no_race(operation, step, &work.holdings)?;
            }
            // SAFETY: the node is of this kind, the graph is idle, and it takes the holdings next.
            unsafe { work.set(None, raw)? };
            let step = &mut description.steps[step];
            let roles = [std::mem::replace(&mut step.role, work.role), work.role];
            step.holdings = work.holdings.clone();
            description.nodes[index].copied_bytes = work.copied_bytes();
            if !has_same_operands {
                state.operands = None;
            }
            // To change a copy from or to the host in place, some releases of HIP carry it out.
            if roles.contains(&Role::Copy {
                is_on_device: false,
            }) {
                state.fit = Fit::Stale;
            }
            // SAFETY: as above.
            state.apply(|exec| unsafe { work.set(Some(exec), raw) });
            Ok(())
        })
    }
}

impl State {
    /// Repeats a change of the description in the executable graph, or else has that built anew.
    fn apply(&mut self, change: impl FnOnce(hipGraphExec_t) -> Result<()>) {
        if self.fit != Fit::Exact || change(self.exec.as_raw()).is_err() {
            self.fit = Fit::Stale;
        }
    }
}

impl Description {
    pub(super) fn can_be_switched(&self, index: usize) -> Result<bool> {
        Ok(matches!(
            self.node_type(index)?,
            hipGraphNodeType::hipGraphNodeTypeKernel
                | hipGraphNodeType::hipGraphNodeTypeMemcpy
                | hipGraphNodeType::hipGraphNodeTypeMemset
        ))
    }

    /// The indices of a node and its step, if the builder added it in the given role.
    pub(super) fn find(
        &self,
        operation: &'static str,
        node: Node,
        role: Role,
    ) -> Result<(usize, usize)> {
        let index = self.index_of(operation, node)?;
        let step = self.nodes[index].step;
        let found = &self.steps[step];
        if found.node == index && discriminant(&found.role) == discriminant(&role) {
            return Ok((index, step));
        }
        let reason = match found.role {
            Role::Captured => "the node was captured, so only `update` can change it",
            _ => "the node is of another kind",
        };
        Err(Error::invalid(operation, reason))
    }
}
