//! Which algorithm each pass of a plan uses.

use std::time::Duration;

use hip::Stream;
use hip::library::refuse_capture;

use super::search::{Options, Solution, describe, kernel_time};
use super::{Algorithm, Pass, Plan, Search};
use crate::cures::convolution as cured;
use crate::{AsTensor, AsTensorMut, Element, Error, Layout, Result, Tensor, TensorMut};

/// Up to so many multiply-adds, even the reference solver takes little longer than a launch.
const TINY: usize = 1 << 18;

/// A cautious guess at what converting a layout costs. Timing it would take runs in every process.
const CONVERTED_BYTES_PER_SECOND: f64 = 100e9;
const CONVERSION_LAUNCHES: Duration = Duration::from_micros(15);

/// What a search found, with MIOpen's own record of it if the search was MIOpen's.
pub(super) type Finding = (Algorithm, Option<Solution>);

impl<T: Element> Plan<T> {
    /// The algorithms for a pass, the best first by MIOpen's databases or else by its estimate. It
    /// runs nothing. An empty problem has none, and needs none.
    ///
    /// Where channels come last and MIOpen has nothing better than its naive solver for that, the
    /// list also has algorithms that [convert the layout](Algorithm::converts_layout).
    #[doc(alias = "miopenConvolutionForwardGetSolution")]
    pub fn algorithms(&self, pass: Pass) -> Result<Vec<Algorithm>> {
        let mut algorithms = self.listed(pass)?;
        if let Some(twin) = self.twin_to_beat(algorithms.first()) {
            let listed = twin.listed(pass)?.into_iter();
            algorithms.extend(listed.filter_map(|algorithm| self.converting(algorithm)));
        }
        // The estimate often puts the naive solver first, though it can win only with groups.
        if !self.is_tiny() && self.settings.groups == 1 {
            algorithms.sort_by_key(Algorithm::is_reference);
        }
        Ok(algorithms)
    }

    /// Times the algorithms for a pass, selects the fastest, and returns them by speed.
    ///
    /// It waits for the GPU, and takes memory for its own copy of each tensor. MIOpen keeps the
    /// result on disk for later plans. If its databases have the problem, a quick search runs
    /// nothing and may return their best algorithm alone, unless `MIOPEN_FIND_MODE` is `NORMAL`.
    ///
    /// Where MIOpen's search fails, or would call a rocBLAS that has no kernels for the GPU, the
    /// [`algorithms`](Self::algorithms) are timed one by one, and nothing is tuned or kept on disk.
    #[doc(alias(
        "miopenFindSolutions",
        "miopenFindConvolutionForwardAlgorithm",
        "miopenSetConvolutionFindMode",
        "benchmark"
    ))]
    pub fn search(&mut self, pass: Pass, search: Search) -> Result<Vec<Algorithm>> {
        refuse_capture("search")?;
        let options = Options {
            search,
            keeps_kernels: false,
        };
        self.search_with(pass, options)?;
        Ok(self.found[pass as usize].clone())
    }

    /// Compiles the algorithm with this [`id`](Algorithm::id), and uses it for the pass from now on.
    ///
    /// # Errors
    ///
    /// Unless it is among the pass's [`algorithms`](Self::algorithms), or its search found it.
    #[doc(alias = "miopenConvolutionForwardCompileSolution")]
    pub fn select(&mut self, pass: Pass, id: u64) -> Result<()> {
        // MIOpen would run a solver on a problem that it was not written for.
        let found = self.found[pass as usize].iter().copied();
        let mut known = found.chain(self.algorithms(pass)?);
        let Some(algorithm) = known.find(|algorithm| algorithm.id == id) else {
            let reason = format_args!("algorithm {id} is not among this plan's for {pass:?}");
            return Err(Error::invalid("select", reason));
        };
        self.select_first(pass, &[algorithm])
    }

    /// The algorithm that a pass uses, once it has one.
    pub fn selected(&self, pass: Pass) -> Option<Algorithm> {
        self.selected[pass as usize].get().copied()
    }

    pub(super) fn is_tiny(&self) -> bool {
        let terms = self.w.sizes()[1..].iter().product();
        self.y.len().saturating_mul(terms) <= TINY
    }

    pub(super) fn may_search(&self) -> bool {
        let settings = &self.settings;
        settings.searches_on_first_use && !settings.is_deterministic && !hip::is_capturing()
    }

    /// The algorithm for a pass's first use, whose own operands serve for the search.
    pub(super) fn choose(
        &self,
        pass: Pass,
        inputs: [Tensor<'_, T>; 2],
        output: TensorMut<'_, T>,
    ) -> Result<Algorithm> {
        if self.may_search() && !self.is_tiny() {
            let options = Options {
                search: Search::Quick,
                keeps_kernels: false,
            };
            let found = self.rank(pass, options, inputs, output);
            // A search can run out of memory where one algorithm would not.
            if let Ok(best) = found.and_then(|found| self.compile_first(pass, &plain(&found))) {
                return Ok(best);
            }
        }
        self.compile_first(pass, &self.algorithms(pass)?)
    }

    /// Searches on tensors of its own, and selects the fastest.
    pub(super) fn search_with(&mut self, pass: Pass, options: Options) -> Result<Vec<Finding>> {
        if self.problem.is_none() {
            return Ok(Vec::new());
        }
        let shapes = self.shapes(pass).map(|(_, shape)| *shape);
        let [a, b, output] = shapes.map(|shape| self.dnn.stream().zeros(shape.len()));
        let (a, b, mut output) = (a?, b?, output?);
        let inputs = [a.tensor(shapes[0])?, b.tensor(shapes[1])?];
        let found = self.rank(pass, options, inputs, output.tensor_mut(shapes[2])?)?;
        let algorithms = plain(&found);
        self.select_first(pass, &algorithms)?;
        self.found[pass as usize] = algorithms;
        Ok(found)
    }

    pub(super) fn select_first(&mut self, pass: Pass, algorithms: &[Algorithm]) -> Result<()> {
        self.selected[pass as usize] = self.compile_first(pass, algorithms)?.into();
        self.loaded[pass as usize] = None;
        Ok(())
    }

    /// MIOpen's list for this layout, with times that are measured or else made up.
    fn on_record(&self, pass: Pass) -> Result<Vec<Algorithm>> {
        let Some(problem) = &self.problem else {
            return Ok(Vec::new());
        };
        // SAFETY: the handle is locked.
        let ask = |handle| unsafe { problem.solutions(handle, pass) };
        let solutions = self.dnn.with_raw(|handle, _| ask(handle))?;
        Ok(solutions.iter().map(Algorithm::new).collect())
    }

    fn is_faulty(&self, pass: Pass, algorithm: &Algorithm) -> bool {
        cured::may_miss_elements(&self.settings.window, self.w, pass, algorithm.id)
    }

    fn is_allowed(&self, pass: Pass, algorithm: &Algorithm) -> bool {
        algorithm.workspace_bytes <= self.settings.workspace_limit
            && !self.is_faulty(pass, algorithm)
    }

    /// The usable algorithms for this layout.
    fn listed(&self, pass: Pass) -> Result<Vec<Algorithm>> {
        if self.problem.is_none() {
            return Ok(Vec::new());
        }
        let mut algorithms = self.on_record(pass)?;
        algorithms.retain(|algorithm| self.is_allowed(pass, algorithm));
        algorithms
            .iter_mut()
            .for_each(|algorithm| algorithm.time = None);
        if !self.dnn.has_gemm {
            cured::leave_out_gemm(pass, &mut algorithms);
        }
        Ok(algorithms)
    }

    fn twin_to_beat(&self, best: Option<&Algorithm>) -> Option<&Self> {
        let twin = self.twin.as_deref();
        twin.filter(|_| best.is_none_or(Algorithm::is_reference))
    }

    /// One of the twin's algorithms as one of this plan's, unless it is the naive one.
    pub(super) fn converting(&self, algorithm: Algorithm) -> Option<Algorithm> {
        let bytes = self.tensor_bytes();
        let copying = Duration::from_secs_f64(bytes as f64 / CONVERTED_BYTES_PER_SECOND);
        (!algorithm.is_reference()).then(|| Algorithm {
            converts_layout: true,
            workspace_bytes: algorithm.workspace_bytes.saturating_add(bytes),
            time: (algorithm.time).map(|time| time.saturating_add(copying + CONVERSION_LAUNCHES)),
            ..algorithm
        })
    }

    /// The other way, for an algorithm that converts the layout.
    pub(super) fn in_twin(&self, algorithm: Algorithm) -> Option<(&Self, Algorithm)> {
        let twin = self.twin.as_deref().filter(|_| algorithm.converts_layout)?;
        let plain = Algorithm {
            converts_layout: false,
            workspace_bytes: algorithm.workspace_bytes - self.tensor_bytes(),
            ..algorithm
        };
        Some((twin, plain))
    }

    /// Times the algorithms of this layout, and the twin's if the naive one wins.
    fn rank(
        &self,
        pass: Pass,
        options: Options,
        inputs: [Tensor<'_, T>; 2],
        mut output: TensorMut<'_, T>,
    ) -> Result<Vec<Finding>> {
        let ask = || self.ask_for_times(pass, options, inputs, output.reborrow());
        let mut found = match self.dnn.has_gemm.then(ask) {
            None | Some(Err(Error::Call { .. })) => {
                self.time_each(pass, inputs, output.reborrow())?
            }
            Some(outcome) => outcome?,
        };
        found.retain(|(algorithm, _)| self.is_allowed(pass, algorithm));
        found.sort_by_key(speed);
        if let Some(twin) = self.twin_to_beat(found.first().map(|(best, _)| best)) {
            let rank = |inputs: [Tensor<'_, T>; 2], output: TensorMut<'_, T>| {
                twin.rank(pass, options, inputs, output)
            };
            for (algorithm, solution) in self.dnn.with_channels_first(inputs, output, rank)? {
                found.extend(self.converting(algorithm).map(|ours| (ours, solution)));
            }
        }
        found.sort_by_key(speed);
        Ok(found)
    }

    fn ask_for_times(
        &self,
        pass: Pass,
        options: Options,
        inputs: [Tensor<'_, T>; 2],
        output: TensorMut<'_, T>,
    ) -> Result<Vec<Finding>> {
        let (Some(problem), listed) = (&self.problem, self.listed(pass)?) else {
            return Ok(Vec::new());
        };
        // A record from another build may name only solvers that this one lacks, and the naive one.
        let is_stale =
            self.x.layout() == Layout::ChannelsFirst && listed.iter().all(Algorithm::is_reference);
        let trusts_records = options.search == Search::Quick && !is_stale && !options.keeps_kernels;
        // SAFETY: the handle is locked.
        let bytes = self.dnn.with_raw(|handle, _| unsafe {
            problem.widen_search(trusts_records);
            problem.search_workspace(handle, pass)
        })?;
        // That may be only what the algorithm needs which MIOpen expects to win.
        let needs = listed.iter().map(|algorithm| algorithm.workspace_bytes);
        let bytes = needs
            .fold(bytes, usize::max)
            .min(self.settings.workspace_limit);
        let solutions = self.submit(inputs, output, bytes, None, |handle, operands| {
            // SAFETY: the handle is locked, and the operands have the pass's shapes.
            unsafe { problem.search(handle, pass, operands, options) }
        })?;
        let finding = |solution| Ok((describe(&solution)?, Some(solution)));
        let mut found: Vec<Finding> = solutions.into_iter().map(finding).collect::<Result<_>>()?;
        // A search gives only winners, so a faulty one hides the runners-up. No estimate names such
        // a solver, so a list that does is a record, and its times are measured.
        let is_faulty = |algorithm: &Algorithm| self.is_faulty(pass, algorithm);
        if !options.keeps_kernels && found.iter().any(|(algorithm, _)| is_faulty(algorithm)) {
            let record = self.on_record(pass)?;
            if record.iter().any(is_faulty) {
                found = record
                    .into_iter()
                    .map(|algorithm| (algorithm, None))
                    .collect();
            }
        }
        Ok(found)
    }

    /// The listed algorithms that compile.
    fn time_each(
        &self,
        pass: Pass,
        inputs: [Tensor<'_, T>; 2],
        mut output: TensorMut<'_, T>,
    ) -> Result<Vec<Finding>> {
        let mut timed = Vec::new();
        for listed in self.listed(pass)? {
            let Ok(algorithm) = self.compile_first(pass, &[listed]) else {
                continue;
            };
            let mut run = || self.run_with(pass, algorithm, None, inputs, output.reborrow());
            let time = match (&self.problem, self.widened_for(pass, &algorithm)) {
                // By MIOpen's own clock, as in its searches, once a first run has loaded the kernels.
                (Some(problem), None) => {
                    run()?;
                    let (output, bytes) = (output.reborrow(), algorithm.workspace_bytes);
                    // SAFETY: the handle is locked, and the operands are the pass's and the algorithm's.
                    self.submit(inputs, output, bytes, None, |handle, operands| unsafe {
                        kernel_time(handle, || problem.run(handle, pass, operands, algorithm.id))
                    })?
                }
                _ => Some(time_of(self.dnn.stream(), run)?),
            };
            timed.push((Algorithm { time, ..algorithm }, None));
        }
        Ok(timed)
    }

    /// The bytes of workspace that the algorithm turns out to need.
    fn compile(&self, pass: Pass, algorithm: Algorithm) -> Result<usize> {
        if let Some((twin, algorithm)) = self.in_twin(algorithm) {
            return Ok(twin.compile(pass, algorithm)? + self.tensor_bytes());
        }
        let Some(problem) = self.widened_for(pass, &algorithm).or(self.problem.as_ref()) else {
            return Ok(0);
        };
        // SAFETY: the handle is locked.
        let compile = |handle| unsafe { problem.compile(handle, pass, algorithm.id) };
        self.dnn.with_raw(|handle, _| compile(handle))
    }

    /// MIOpen lists solvers that its build cannot compile, so the next one gets its turn.
    fn compile_first(&self, pass: Pass, algorithms: &[Algorithm]) -> Result<Algorithm> {
        let mut failure = None;
        for &algorithm in algorithms {
            match self.compile(pass, algorithm) {
                Ok(workspace_bytes) if workspace_bytes <= self.settings.workspace_limit => {
                    return Ok(Algorithm {
                        workspace_bytes,
                        ..algorithm
                    });
                }
                Ok(_) => {}
                Err(error) => failure = Some(error),
            }
        }
        Err(failure.unwrap_or_else(|| {
            let (x, w) = (self.x, self.w);
            let reason = format_args!(
                "MIOpen has no {pass:?} algorithm for x ({x}) and w ({w}) with these settings"
            );
            Error::unsupported("convolution", reason)
        }))
    }
}

fn speed((algorithm, _): &Finding) -> Duration {
    algorithm.time.unwrap_or(Duration::MAX)
}

fn plain(found: &[Finding]) -> Vec<Algorithm> {
    found.iter().map(|(algorithm, _)| *algorithm).collect()
}

/// The GPU's time for what `run` queues. The first run also loads the kernels, so the second counts.
pub(super) fn time_of(stream: &Stream, mut run: impl FnMut() -> Result<()>) -> Result<Duration> {
    run()?;
    let start = stream.record_timed_event()?;
    run()?;
    let end = stream.record_timed_event()?;
    end.synchronize()?;
    Ok(end.elapsed_since(&start)?)
}
