//! A plan for one GPU with its types erased: it checks its operands, and queues the transform.

use std::ptr;
use std::sync::OnceLock;

use hip::{Device, Stream};
use rocfft_sys::rocfft_plan;

use crate::callback::{Callbacks, Entries};
use crate::cures::{self, Fallback, Steps};
use crate::layout::Region;
use crate::operand::{Bytes, addresses, try_map};
use crate::problem::{Placement, Problem, Side};
use crate::raw_plan::RawPlan;
use crate::{Error, Result};

#[derive(Debug)]
pub(crate) struct Executor {
    pub(crate) device: Device,
    pub(crate) problem: Problem,
    pub(crate) placement: Placement,
    regions: [Region; 2],
    route: Route,
    /// The bytes of an input and an output that rocFFT's plan takes as they are, with no workspace.
    whole_bytes: Option<[usize; 2]>,
}

#[derive(Debug)]
enum Route {
    Empty,
    Direct(RawPlan),
    Cured(Cured),
}

#[derive(Debug)]
struct Cured {
    steps: Steps,
    /// Planned at the first execution with callbacks, if `steps` takes none.
    for_callbacks: OnceLock<Steps>,
    /// What `as_raw` gives, once it has been asked for.
    raw: OnceLock<Option<RawPlan>>,
}

impl Executor {
    pub(crate) fn new(device: Device, problem: &Problem, placement: Placement) -> Result<Self> {
        problem.check(&[device])?;
        let mut this = Self {
            device,
            problem: problem.clone(),
            placement,
            regions: Default::default(),
            route: Route::Empty,
            whole_bytes: None,
        };
        if !problem.is_empty() {
            this.regions = problem.regions(placement)?;
            this.route = this.find_route()?;
        }
        if this.workspace_bytes() == 0 && this.regions.iter().all(|region| region.offset == 0) {
            let bytes = |side: Side| this.len(side) * problem.storage[side as usize].bytes;
            this.whole_bytes = Some(match placement {
                Placement::InPlace => [bytes(problem.leading_side()); 2],
                Placement::OutOfPlace => [bytes(Side::Input), bytes(Side::Output)],
            });
        }
        Ok(this)
    }

    fn find_route(&self) -> Result<Route> {
        let (device, problem, placement) = (self.device, &self.problem, self.placement);
        let cured = |fallback| {
            Ok(Route::Cured(Cured {
                steps: self.plan_steps(fallback)?,
                for_callbacks: OnceLock::new(),
                raw: OnceLock::new(),
            }))
        };
        let route = match cures::needs_steps(device, problem, placement, &self.regions)? {
            true => cured(Fallback::No),
            false => self.plan_directly().map(Route::Direct),
        };
        match route {
            Err(Error::Call { .. }) => cured(Fallback::Plainest),
            route => route,
        }
    }

    fn plan_steps(&self, fallback: Fallback) -> Result<Steps> {
        Steps::plan(
            self.device,
            &self.problem,
            self.placement,
            &self.regions,
            fallback,
        )
    }

    fn steps_for<'a>(&self, cured: &'a Cured, callbacks: &Callbacks<'_>) -> Result<&'a Steps> {
        if callbacks.is_empty() || cured.steps.takes_callbacks() {
            return Ok(&cured.steps);
        }
        if let Some(steps) = cured.for_callbacks.get() {
            return Ok(steps);
        }
        let steps = self.plan_steps(Fallback::Plainest)?;
        Ok(cured.for_callbacks.get_or_init(|| steps))
    }

    fn plan_directly(&self) -> Result<RawPlan> {
        let strides = self.regions.each_ref().map(|region| &region.strides[..]);
        RawPlan::strided(self.device, &self.problem, self.placement, strides)
    }

    pub(crate) fn workspace_bytes(&self) -> usize {
        match &self.route {
            Route::Empty => 0,
            Route::Direct(raw) => raw.workspace_bytes,
            Route::Cured(cured) => cured.steps.workspace_bytes(),
        }
    }

    pub(crate) fn print(&self) -> Result<()> {
        match &self.route {
            Route::Empty => Ok(()),
            Route::Direct(raw) => raw.print(),
            Route::Cured(cured) => cured.steps.plans().try_for_each(RawPlan::print),
        }
    }

    pub(crate) fn as_raw(&self) -> rocfft_plan {
        let raw = match &self.route {
            Route::Empty => None,
            Route::Direct(raw) => Some(raw),
            Route::Cured(cured) => cured.raw.get_or_init(|| self.plan_directly().ok()).as_ref(),
        };
        raw.map(RawPlan::as_raw).unwrap_or_default()
    }

    pub(crate) fn len(&self, side: Side) -> usize {
        self.regions[side as usize].end
    }

    /// As [`execute`](Self::execute) with no callbacks, by a short way for the usual operands.
    ///
    /// # Safety
    ///
    /// The operands have the problem's formats, and there is an output unless it is in place.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) unsafe fn transform(
        &self,
        stream: &Stream,
        input: Bytes<'_>,
        output: Option<Bytes<'_>>,
    ) -> Result<()> {
        let (raw, input, output) = match (&self.route, input, output) {
            (Route::Direct(raw), [Some(data), None], None)
                if self.whole_bytes == Some([data.len(); 2]) =>
            {
                (raw, data, None)
            }
            (Route::Direct(raw), [Some(from), None], Some([Some(to), None]))
                if self.whole_bytes == Some([from.len(), to.len()]) =>
            {
                (raw, from, Some(to))
            }
            (_, input, output) => {
                // SAFETY: the caller's promise.
                return unsafe { self.execute(stream, input, output, Callbacks::new()) };
            }
        };
        stream.submit(
            #[inline(always)]
            |op| {
                let from = op.write(input)?;
                let to = match output {
                    Some(output) => op.write(output)?,
                    None => from,
                };
                let planes = [from, to].map(|address| [address.cast(), ptr::null_mut()]);
                // SAFETY: both are ordered on the stream and have the plan's sizes.
                unsafe { raw.enqueue(op, planes, ptr::null_mut(), Entries::NONE) }
            },
        )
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
        let raw = match &self.route {
            Route::Direct(raw) => raw,
            Route::Empty => return Ok(()),
            Route::Cured(cured) => {
                let steps = self.steps_for(cured, &callbacks)?;
                // SAFETY: the caller's promise, and the operands have been narrowed.
                return unsafe { steps.execute(stream, input, output, callbacks) };
            }
        };
        let allocate = || stream.alloc::<u8>(raw.workspace_bytes);
        let mut work = (raw.workspace_bytes > 0).then(allocate).transpose()?;

        stream.submit(|op| {
            let input = addresses(op, input)?;
            let output = output.map_or(Ok(input), |output| addresses(op, output))?;
            let entries = callbacks.resolve(op)?;
            let work = match &mut work {
                Some(work) => op.write(work)?.cast(),
                None => ptr::null_mut(),
            };
            // SAFETY: each address is ordered on the stream, with all of its region behind it, and
            // the caller vouches for the callbacks.
            unsafe { raw.enqueue(op, [input, output], work, entries) }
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
