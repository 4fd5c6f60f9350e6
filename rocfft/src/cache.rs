//! The plans that the process has used most recently.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hip::Device;

use crate::Result;
use crate::executor::Executor;
use crate::problem::{Placement, Problem};

static CACHE: Mutex<Cache> = Mutex::new(Cache {
    plans: Vec::new(),
    limit: 32,
    hits: 0,
    misses: 0,
});

struct Cache {
    /// The most recently used comes first.
    plans: Vec<Arc<Executor>>,
    limit: usize,
    hits: u64,
    misses: u64,
}

/// The state of the plan cache, from [`plan_cache_stats`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlanCacheStats {
    /// The plans that it holds, for all GPUs.
    pub plans: usize,
    /// The most that it will hold.
    pub limit: usize,
    /// The requests that found their plan.
    pub hits: u64,
    /// The requests that did not.
    pub misses: u64,
}

fn lock() -> Result<MutexGuard<'static, Cache>> {
    // In a forked child, the lock's holder may not exist.
    hip::ensure_callable()?;
    Ok(CACHE.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Unlocks the cache before it drops the oldest plans, since that waits for their work.
fn shrink(mut cache: MutexGuard<'_, Cache>, len: usize) {
    let len = len.min(cache.plans.len());
    let evicted = cache.plans.split_off(len);
    drop(cache);
    drop(evicted);
}

pub(crate) fn executor(
    device: Device,
    problem: &Problem,
    placement: Placement,
) -> Result<Arc<Executor>> {
    let find = |cache: &mut Cache| {
        let index = cache.plans.iter().position(|plan| {
            (plan.device, plan.placement, &plan.problem) == (device, placement, problem)
        })?;
        cache.plans[..=index].rotate_right(1);
        Some(cache.plans[0].clone())
    };
    let mut cache = lock()?;
    if let Some(plan) = find(&mut cache) {
        cache.hits += 1;
        return Ok(plan);
    }
    cache.misses += 1;
    // Planning takes seconds, during which other threads must find their plans.
    drop(cache);
    let plan = Arc::new(Executor::new(device, problem, placement)?);

    let mut cache = lock()?;
    if let Some(earlier) = find(&mut cache) {
        drop(cache);
        return Ok(earlier);
    }
    cache.plans.insert(0, plan.clone());
    let limit = cache.limit;
    shrink(cache, limit);
    Ok(plan)
}

/// Sets how many plans are kept for [`fft`](crate::fft), its relatives and
/// [`Transform::cached_plan`](crate::Transform::cached_plan). The default is 32.
///
/// The least recently used go first. A plan holds tables on its GPU, but no scratch memory.
pub fn set_plan_cache_limit(limit: usize) -> Result<()> {
    let mut cache = lock()?;
    cache.limit = limit;
    shrink(cache, limit);
    Ok(())
}

/// Empties the plan cache. Plans that are in use live on.
pub fn clear_plan_cache() -> Result<()> {
    lock().map(|cache| shrink(cache, 0))
}

/// What the plan cache holds, and how well it has done.
pub fn plan_cache_stats() -> Result<PlanCacheStats> {
    let cache = lock()?;
    Ok(PlanCacheStats {
        plans: cache.plans.len(),
        limit: cache.limit,
        hits: cache.hits,
        misses: cache.misses,
    })
}
