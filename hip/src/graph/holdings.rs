//! Everything that a graph keeps alive.

use std::any::Any;
use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use crate::memory::{Access, Allocation, Hold, Order};
use crate::stream::Id;
use crate::{Op, Resource, Result, Stream};

type Kept = Arc<dyn Any + Send + Sync>;

#[derive(Default)]
pub(crate) struct Holdings {
    /// By the allocation's address in the host.
    memory: HashMap<usize, (Hold, Access)>,
    /// Resources and whatever else HIP has a pointer to, by their address.
    kept: HashMap<usize, Kept>,
}

fn key_of<T: ?Sized>(shared: &Arc<T>) -> usize {
    Arc::as_ptr(shared).cast::<()>().addr()
}

impl Holdings {
    pub(crate) fn hold(&mut self, allocation: &Arc<Allocation>, access: Access) {
        let entry = self.memory.entry(key_of(allocation));
        let (_, most) = entry.or_insert_with(|| (Hold::new(allocation), access));
        *most = access.max(*most);
    }

    pub(crate) fn keep<R: Send + Sync>(&mut self, resource: &Resource<R>) {
        self.keep_shared(resource.share());
    }

    /// Takes a value that HIP will have a pointer to, and returns that pointer.
    pub(crate) fn own<T: Send + Sync + 'static>(&mut self, value: T) -> *const T {
        let shared = Arc::new(value);
        let address = Arc::as_ptr(&shared);
        self.keep_shared(shared);
        address
    }

    fn keep_shared(&mut self, shared: Kept) {
        self.kept.insert(key_of(&shared), shared);
    }

    /// Also holds whatever `other` does.
    pub(super) fn include(&mut self, other: &Self) {
        for (hold, access) in other.memory.values() {
            self.hold(hold, *access);
        }
        self.kept
            .extend(other.kept.iter().map(|(key, kept)| (*key, kept.clone())));
    }

    /// Whether one of the two writes memory that the other uses.
    pub(super) fn races_with(&self, other: &Self) -> bool {
        other.memory.iter().any(|(key, (_, theirs))| {
            (self.memory.get(key)).is_some_and(|(_, ours)| *ours.max(theirs) == Access::Write)
        })
    }

    pub(super) fn shares_kept_with(&self, other: &Self) -> bool {
        other.kept.keys().any(|key| self.kept.contains_key(key))
    }

    /// Whether both use the same memory in the same way.
    pub(super) fn has_operands_of(&self, other: &Self) -> bool {
        let is_ours = |(key, (_, theirs)): (_, &(Hold, Access))| {
            self.memory.get(key).is_some_and(|(_, ours)| ours == theirs)
        };
        self.memory.len() == other.memory.len() && other.memory.iter().all(is_ours)
    }

    /// The allocation with this key, if nothing but this graph uses it any more.
    pub(super) fn private_allocation(&self, key: usize) -> Option<Arc<Allocation>> {
        let (hold, _) = self.memory.get(&key)?;
        hold.is_private().then(|| Arc::clone(hold))
    }

    /// Holds a temporary, and returns its key.
    pub(super) fn hold_temporary(&mut self, allocation: &Arc<Allocation>) -> usize {
        self.hold(allocation, Access::Write);
        key_of(allocation)
    }
}

impl fmt::Debug for Holdings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} buffers", self.memory.len())
    }
}

/// Holdings, sorted once so that a launch does not visit every buffer. A held buffer cannot change
/// its home.
#[derive(Debug)]
pub(super) struct Operands {
    pub(super) gates: Vec<Id>,
    homes: Vec<Stream>,
    homeless: Vec<(Arc<Allocation>, Access)>,
}

impl Operands {
    /// `stream` is the graph's own, on which its launches are ordered among themselves.
    pub(super) fn new(holdings: &Holdings, stream: &Stream) -> Self {
        let (mut gates, mut homes, mut homeless) =
            (vec![stream.id()], vec![stream.clone()], Vec::new());
        for (hold, access) in holdings.memory.values() {
            gates.extend(hold.gate());
            match hold.order() {
                Order::Home(home) if homes.contains(home) => {}
                Order::Home(home) => homes.push(home.clone()),
                _ => homeless.push((Arc::clone(hold), *access)),
            }
        }
        gates.sort();
        gates.dedup();
        Self {
            gates,
            homes,
            homeless,
        }
    }

    /// Orders a launch as if each buffer were its operand. The caller holds the gates.
    pub(super) fn order<'env>(&'env self, op: &mut Op<'env>) -> Result<()> {
        self.homes.iter().try_for_each(|home| op.fence(home))?;
        self.homeless
            .iter()
            .try_for_each(|(allocation, access)| op.order(allocation, *access))
    }
}
