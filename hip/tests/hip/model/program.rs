//! One thread's random program, and its model.

use std::collections::BTreeMap;
use std::ops::Range;

use fastrand::Rng;
use hip::{
    Buffer, ErrorKind, Frozen, Graph, Kernel, PinnedBuffer, Result, Slice, SliceMut, Stream,
};

use super::step::{LONGEST, Step};
use crate::support::{counting, stream};

pub(super) struct Shared {
    pub(super) streams: [Stream; 3],
    pub(super) weights: Frozen<u32>,
    pub(super) mix: Kernel,
}

enum Memory {
    Device(Buffer<u32>),
    Frozen(Frozen<u32>),
    Pinned(PinnedBuffer<u32>),
}

impl Memory {
    fn readable(&self) -> Slice<'_, u32> {
        match self {
            Self::Device(buffer) => buffer.into(),
            Self::Frozen(frozen) => frozen.into(),
            Self::Pinned(pinned) => pinned.into(),
        }
    }

    fn writable(&mut self) -> Option<SliceMut<'_, u32>> {
        match self {
            Self::Device(buffer) => Some(buffer.into()),
            Self::Frozen(_) => None,
            Self::Pinned(pinned) => Some(pinned.into()),
        }
    }
}

/// A step between ranges of two buffers, which are known by their place in the model.
#[derive(Clone, Debug)]
struct Operation {
    step: Step,
    from: (usize, Range<usize>),
    to: (usize, Range<usize>),
}

/// The model's place for the shared weights.
const WEIGHTS: usize = 0;

pub(super) struct Program<'a> {
    shared: &'a Shared,
    seed: u64,
    rng: Rng,
    own_stream: Stream,
    live: BTreeMap<usize, Memory>,
    /// The contents of every buffer that there ever was: a graph may still use a dropped one.
    model: Vec<Vec<u32>>,
    graphs: Vec<(Graph, Vec<Operation>)>,
}

impl<'a> Program<'a> {
    pub(super) fn new(shared: &'a Shared, seed: u64) -> Self {
        Self {
            shared,
            seed,
            rng: Rng::with_seed(seed),
            own_stream: stream(),
            live: BTreeMap::new(),
            model: vec![counting(LONGEST)],
            graphs: Vec::new(),
        }
    }

    pub(super) fn act(&mut self) {
        let stream = self
            .shared
            .streams
            .get(self.rng.usize(0..4))
            .unwrap_or(&self.own_stream)
            .clone();
        let Some(id) = self
            .rng
            .choice(self.live.keys().copied())
            .filter(|_| self.live.len() > 3)
        else {
            return self.allocate(&stream);
        };
        match self.rng.u8(0..100) {
            0..9 => self.allocate(&stream),
            9..16 => drop(self.live.remove(&id)),
            16..18 => std::mem::forget(self.live.remove(&id)),
            18..30 => self.change_order(id, &stream),
            30..34 => self.capture(&stream),
            34..48 => self.replay(&stream),
            48..50 => drop(self.graphs.pop()),
            50..52 => self.own_stream = self::stream(),
            52..58 => self.check(id, &stream),
            _ => {
                if let Some(operation) = self.queue(&stream).unwrap() {
                    self.follow(&operation);
                }
            }
        }
    }

    pub(super) fn check_all(&mut self) {
        for id in Vec::from_iter(self.live.keys().copied()) {
            self.check(id, &self.own_stream);
        }
    }

    fn allocate(&mut self, stream: &Stream) {
        // Few sizes, so that freed blocks are soon used again. The largest goes to a copy engine.
        let len = [1, 100, 100, 100, LONGEST][self.rng.usize(0..5)];
        let contents = vec![self.rng.u32(..); len];
        let memory = match self.rng.u8(0..5) {
            0 => Memory::Pinned(PinnedBuffer::from_slice(&contents).unwrap()),
            1 | 2 => Memory::Device(stream.upload(&contents).unwrap()),
            _ => Memory::Device(stream.filled(len, contents[0]).unwrap()),
        };
        self.live.insert(self.model.len(), memory);
        self.model.push(contents);
    }

    /// Moves, freezes or thaws, which only a graph's hold may prevent. The host writes pinned memory.
    fn change_order(&mut self, id: usize, stream: &Stream) {
        let (memory, error) = match self.live.remove(&id).unwrap() {
            Memory::Device(mut buffer) if self.rng.u8(0..3) > 0 => {
                let moved = buffer.move_to(stream);
                (Memory::Device(buffer), moved.err())
            }
            Memory::Device(buffer) => match buffer.freeze() {
                Ok(frozen) => (Memory::Frozen(frozen), None),
                Err(rejected) => (Memory::Device(rejected.value), Some(rejected.error)),
            },
            Memory::Frozen(frozen) => match frozen.thaw() {
                Ok(buffer) => (Memory::Device(buffer), None),
                Err(rejected) => (Memory::Frozen(rejected.value), Some(rejected.error)),
            },
            Memory::Pinned(mut pinned) => {
                self.model[id][0] = self.rng.u32(..);
                pinned.write().unwrap()[0] = self.model[id][0];
                (Memory::Pinned(pinned), None)
            }
        };
        assert!(
            error
                .as_ref()
                .is_none_or(|error| error.kind() == ErrorKind::InvalidState),
            "{error:?}"
        );
        self.live.insert(id, memory);
    }

    /// Queues a random operation, unless the chosen destination is frozen.
    fn queue(&mut self, stream: &Stream) -> Result<Option<Operation>> {
        let to = self.rng.choice(self.live.keys().copied()).unwrap();
        let mut destination = self.live.remove(&to).unwrap();
        let from = self
            .rng
            .choice(Vec::from_iter(self.live.keys().copied().chain([WEIGHTS])))
            .unwrap();
        let most = self.model[from].len().min(self.model[to].len());
        let len = if self.rng.bool() {
            most
        } else {
            self.rng.usize(0..=most)
        };
        let mut place = |id: usize| {
            let start = self.rng.usize(0..=self.model[id].len() - len);
            (id, start..start + len)
        };
        let (from, to, step) = (place(from), place(to), Step::random(&mut self.rng));

        let source = self
            .live
            .get(&from.0)
            .map_or(self.shared.weights.as_slice(), Memory::readable);
        let queued = destination.writable().map(|destination| {
            step.on_gpu(
                stream,
                &self.shared.mix,
                source.slice(from.1.clone())?,
                destination.slice_mut(to.1.clone())?,
            )
        });
        self.live.insert(to.0, destination);
        Ok(queued.transpose()?.map(|()| Operation { step, from, to }))
    }

    fn follow(&mut self, Operation { step, from, to }: &Operation) {
        let [source, destination] = self.model.get_disjoint_mut([from.0, to.0]).unwrap();
        step.on_cpu(&source[from.1.clone()], &mut destination[to.1.clone()]);
    }

    fn capture(&mut self, stream: &Stream) {
        let record = || {
            (0..4)
                .filter_map(|_| self.queue(stream).transpose())
                .collect::<Result<_>>()
        };
        let captured = stream.capture(record).unwrap();
        self.graphs.push(captured);
    }

    fn replay(&mut self, stream: &Stream) {
        let Some((graph, operations)) = self.rng.choice(&self.graphs) else {
            return;
        };
        graph.launch_on(stream).unwrap();
        operations
            .clone()
            .iter()
            .for_each(|operation| self.follow(operation));
    }

    fn check(&self, id: usize, stream: &Stream) {
        let contents = match &self.live[&id] {
            Memory::Pinned(pinned) => pinned.read().unwrap().to_vec(),
            memory => stream.download(memory.readable()).unwrap(),
        };
        assert!(
            contents == self.model[id],
            "program {}: buffer {id} differs from the model",
            self.seed
        );
    }
}
