//! Everything that a graph keeps alive.

use std::any::Any;
use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::id::Id;
use crate::library::Abortable;
use crate::library::replay::{self, Check, Replay};
use crate::memory::{Access, Allocation, Hold, Order};
use crate::{Op, Resource, Result, Stream};

type Kept = Arc<dyn Any + Send + Sync>;

#[derive(Default)]
pub(crate) struct Holdings {
    /// By the allocation's address in the host.
    memory: HashMap<usize, (Hold, Access)>,
    /// Resources and whatever else HIP has a pointer to, by their address.
    kept: HashMap<usize, Kept>,
    /// In the order in which they run.
    replays: Vec<Replay>,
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

    /// Notes an operation of `series` whose targets are held.
    pub(crate) fn replay<'a>(
        &mut self,
        series: &Abortable,
        check: Arc<Check>,
        targets: impl Iterator<Item = (&'a Arc<Allocation>, Range<usize>)>,
    ) {
        let targets = targets.map(|(allocation, addresses)| (key_of(allocation), addresses));
        self.replays.push(Replay {
            series: series.clone(),
            check,
            targets: targets.collect(),
        });
    }

    /// The key of each allocation, with the most that is done to it.
    pub(super) fn accesses(&self) -> impl Iterator<Item = (usize, Access)> {
        self.memory.iter().map(|(key, (_, access))| (*key, *access))
    }

    pub(super) fn kept_keys(&self) -> impl Iterator<Item = usize> {
        self.kept.keys().copied()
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
        self.replays.extend_from_slice(&other.replays);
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
    replays: Vec<Replay>,
    /// The replays' targets, by key.
    targets: HashMap<usize, Arc<Allocation>>,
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
        let keys = holdings.replays.iter().flat_map(|replay| &replay.targets);
        let target = |(key, _): &(usize, _)| Some((*key, Arc::clone(&holdings.memory.get(key)?.0)));
        Self {
            gates,
            homes,
            homeless,
            targets: keys.filter_map(target).collect(),
            replays: holdings.replays.clone(),
        }
    }

    pub(super) fn series(&self) -> impl Iterator<Item = &Abortable> + Clone {
        self.replays.iter().map(|replay| &replay.series)
    }

    /// Runs `launch` between the checks of the abortable operations and their entry in their series.
    pub(super) fn replay(
        &self,
        stream: &Stream,
        launch: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let enter = |it: &Replay| {
            let targets = (it.targets.iter())
                .filter_map(|(key, addresses)| Some((self.targets.get(key)?, addresses.clone())));
            replay::add(&it.series, stream, targets)
        };
        (self.replays.iter().try_for_each(|it| (it.check)(stream)))
            .and_then(|()| launch())
            .and_then(|()| self.replays.iter().try_for_each(enter))
            // Other processes count on what a check has told them.
            .inspect_err(|error| self.series().for_each(|it| it.fail(error.kind(), error)))
    }

    /// Orders a launch as if each buffer were its operand. The caller holds the gates.
    pub(super) fn order<'env>(&'env self, op: &mut Op<'env>) -> Result<()> {
        self.homes.iter().try_for_each(|home| op.fence(home))?;
        self.homeless
            .iter()
            .try_for_each(|(allocation, access)| op.order(allocation, *access))
    }
}
