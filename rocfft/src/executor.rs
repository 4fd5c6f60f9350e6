//! A plan for one GPU with its types erased: it checks its operands, and queues the transform.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use hip::{Device, Op, SliceMut, Stream};

use crate::callback::Callbacks;
use crate::handles::{Description, reversed};
use crate::layout::Region;
use crate::operand::{Planes, try_map};
use crate::problem::{Placement, Problem, Side};
use crate::raw_plan::RawPlan;
use crate::{Error, Result};

pub(crate) type Bytes<'a> = Planes<SliceMut<'a, u8>>;

#[derive(Debug)]
pub(crate) struct Executor {
    pub(crate) device: Device,
    pub(crate) problem: Problem,
    pub(crate) placement: Placement,
    regions: [Region; 2],
    /// `None` where there is nothing to transform.
    pub(crate) raw: Option<RawPlan>,
    /// ROCm 7's plan keeps its last callbacks, and their data's addresses, until it is told
    /// otherwise. Used under the plan's lock.
    has_had_callbacks: AtomicBool,
}

impl Executor {
    pub(crate) fn new(device: Device, problem: &Problem, placement: Placement) -> Result<Self> {
        problem.check(&[device])?;
        let (mut regions, mut raw) = Default::default();
        if !problem.is_empty() {
            regions = problem.regions(placement)?;
            let describe = |description: &_| describe(description, problem, &regions);
            raw = Some(RawPlan::new(device, problem, placement, describe)?);
        }
        Ok(Self {
            device,
            problem: problem.clone(),
            placement,
            regions,
            raw,
            has_had_callbacks: AtomicBool::new(false),
        })
    }

    pub(crate) fn len(&self, side: Side) -> usize {
        self.regions[side as usize].end
    }

    /// # Safety
    ///
    /// The operands have the problem's formats, and there is an `output` unless the plan is in
    /// place. The callbacks are as [`Plan::execute_with`](crate::Plan::execute_with) asks.
    pub(crate) unsafe fn execute(
        &self,
        stream: &Stream,
        input: Bytes<'_>,
        output: Option<Bytes<'_>>,
        callbacks: Callbacks<'_>,
    ) -> Result<()> {
        let input = match self.placement {
            Placement::InPlace => self.narrow("buffer", self.problem.leading_side(), input)?,
            Placement::OutOfPlace => self.narrow("input", Side::Input, input)?,
        };
        let output = output.map(|output| self.narrow("output", Side::Output, output));
        let output = output.transpose()?;
        let Some(raw) = &self.raw else { return Ok(()) };
        let allocate = || stream.alloc::<u8>(raw.workspace_bytes);
        let mut work = (raw.workspace_bytes > 0).then(allocate).transpose()?;

        stream.submit(|op| {
            let mut input = addresses(op, input)?;
            let mut output = output.map_or(Ok(input), |output| addresses(op, output))?;
            // SAFETY: each address is ordered on the stream, with all of its region behind it. The
            // caller vouches for the callbacks, and the lock keeps `info` ours.
            unsafe {
                let mut entries = callbacks.resolve(op)?;
                let mut plan = raw.lock_for(op)?;
                plan.aim(op)?;
                let info = &plan.info;
                if let Some(work) = &mut work {
                    call!(rocfft_execution_info_set_work_buffer(
                        info.raw(),
                        op.write(work)?.cast(),
                        raw.workspace_bytes
                    ))?;
                }
                if !entries.is_empty() {
                    self.has_had_callbacks.store(true, Relaxed);
                }
                if self.has_had_callbacks.load(Relaxed) {
                    entries.install(info)?;
                }
                call!(rocfft_execute(
                    plan.raw(),
                    input.as_mut_ptr(),
                    output.as_mut_ptr(),
                    info.raw()
                ))
            }
        })
    }

    /// Checks an operand's length, and skips its offset, which rocFFT would accept and ignore.
    fn narrow<'a>(&self, name: &str, side: Side, operand: Bytes<'a>) -> Result<Bytes<'a>> {
        let Region { offset, end, .. } = self.regions[side as usize];
        let bytes = self.problem.storage[side as usize].bytes;
        let may_be_longer = self.problem.layouts[side as usize].is_some();
        try_map(operand, |plane| {
            let len = plane.len() / bytes;
            if len == end || (len > end && may_be_longer) {
                return Ok(plane.slice_mut(offset * bytes..)?);
            }
            let reason = format_args!("the {name} has {len} elements but the plan is for {end}");
            Err(Error::invalid("execute", reason))
        })
    }
}

fn addresses<'env>(op: &mut Op<'env>, operand: Bytes<'env>) -> Result<[*mut c_void; 2]> {
    let addresses = try_map(operand, |plane| Ok(op.write(plane)?.cast()))?;
    Ok(addresses.map(Option::unwrap_or_default))
}

fn describe(description: &Description, problem: &Problem, regions: &[Region; 2]) -> Result<()> {
    let [input, output] = regions.each_ref().map(|region| reversed(&region.strides));
    let rank = problem.shape.len();
    // SAFETY: each array has `rank` strides and then the distance, and offsets may be null.
    unsafe {
        call!(rocfft_plan_description_set_data_layout(
            description.raw(),
            problem.array_type(Side::Input),
            problem.array_type(Side::Output),
            ptr::null(),
            ptr::null(),
            rank,
            input.as_ptr(),
            input[rank],
            rank,
            output.as_ptr(),
            output[rank]
        ))
    }
}
