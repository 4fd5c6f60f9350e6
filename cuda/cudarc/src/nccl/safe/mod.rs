//! Communicators.

mod collectives;

use std::ffi::c_char;
use std::sync::Arc;

pub use collectives::Group;
use rccl::{Config, UniqueId};

use super::call::Rank;
use super::result::NcclError;
pub use super::result::{group_end, group_start};
use super::sys::ncclDataType_t;
use crate::driver::{CudaContext, CudaStream};
use crate::status::Told;

/// What one process makes and hands to all that are to join it.
#[derive(Clone, Copy, Debug)]
pub struct Id([c_char; 128]);

impl Id {
    /// A new one.
    pub fn new() -> Result<Self, NcclError> {
        Ok(Self(
            UniqueId::new()
                .told()?
                .as_bytes()
                .map(|byte| byte as c_char),
        ))
    }

    /// The one with these bytes.
    pub fn uninit(internal: [c_char; 128]) -> Self {
        Self(internal)
    }

    /// Its bytes.
    pub fn internal(&self) -> &[c_char; 128] {
        &self.0
    }
}

/// How the ranks' elements are combined.
#[derive(Clone, Copy, Debug)]
pub enum ReduceOp {
    /// Their sum.
    Sum,
    /// Their product.
    Prod,
    /// The greatest.
    Max,
    /// The least.
    Min,
    /// Their mean.
    Avg,
}

/// An element that NCCL knows.
pub trait NcclType {
    /// Its name there.
    fn as_nccl_type() -> ncclDataType_t;
}

macro_rules! elements {
    ($($type:ty: $name:ident),*) => {$(
        impl NcclType for $type {
            fn as_nccl_type() -> ncclDataType_t {
                ncclDataType_t::$name
            }
        }
    )*};
}

elements!(i8: ncclInt8, i32: ncclInt32, i64: ncclInt64, u8: ncclUint8, u32: ncclUint32, u64: ncclUint64);
elements!(half::f16: ncclFloat16, half::bf16: ncclBfloat16, f32: ncclFloat32, f64: ncclFloat64);

/// One rank, whose work goes to one stream.
#[derive(Debug)]
pub struct Comm(Arc<Rank>);

impl Comm {
    fn of(communicator: rccl::Communicator, stream: Arc<CudaStream>) -> Self {
        Self(Arc::new(Rank {
            communicator,
            stream,
        }))
    }

    /// A rank for each stream, all in this process.
    pub fn from_devices(streams: Vec<Arc<CudaStream>>) -> Result<Vec<Self>, NcclError> {
        let ours: Vec<_> = streams.iter().map(|it| it.queue.stream.clone()).collect();
        let ranks = Config::new()
            .connect_all(&ours)
            .told()?
            .into_iter()
            .zip(streams);
        Ok(ranks.map(|(rank, stream)| Self::of(rank, stream)).collect())
    }

    /// Joins the others that have `id`, and waits for them for at most ten minutes.
    pub fn from_rank(
        stream: Arc<CudaStream>,
        rank: usize,
        world_size: usize,
        id: Id,
    ) -> Result<Self, NcclError> {
        let id = UniqueId::from_bytes(id.0.map(|byte| byte as u8));
        let communicator = Config::new()
            .join(&stream.queue.stream, id, rank, world_size)
            .told()?;
        Ok(Self::of(communicator, stream))
    }

    /// Its stream.
    pub fn stream(&self) -> Arc<CudaStream> {
        self.0.stream.clone()
    }

    /// Its context.
    pub fn context(&self) -> &Arc<CudaContext> {
        self.0.stream.context()
    }

    /// The number of its GPU.
    pub fn ordinal(&self) -> usize {
        self.context().ordinal()
    }

    /// Its number among the ranks.
    pub fn rank(&self) -> usize {
        self.0.communicator.rank()
    }

    /// How many ranks there are.
    pub fn world_size(&self) -> usize {
        self.0.communicator.rank_count()
    }
}
