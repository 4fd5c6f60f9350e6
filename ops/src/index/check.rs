//! Finding indices that are out of range, before anything follows them.

use hip::{Buffer, Stream};

use super::scatter_add;
use crate::output::Temporary;
use crate::plan::Plan;
use crate::program::{Program, Setting};
use crate::radix::position_type;
use crate::shape::Shape;
use crate::source::{Source, threads};
use crate::space::Space;
use crate::tree::Root;
use crate::{Destination, Expression, Input, Integer, Number, Result, invalid};

static CHECK: Program = Program {
    kernels: &["ops_check_indices"],
    files: &[include_str!("../kernels/check.hip")],
};

/// Keeps on the GPU whether an index was out of range, so that a gather or a scatter need not wait
/// to find out, and can be captured.
///
/// From the first bad index until [`verdict`](Self::verdict), no operation that it checks writes anything.
///
/// ```no_run
/// # use ops::{IndexCheck, prelude::*};
/// # fn f(stream: hip::Stream, table: Array<f32>, tokens: Array<u32>, mut rows: Array<f32>) -> ops::Result<()> {
/// let mut check = IndexCheck::new(&stream)?;
/// let (graph, ()) = stream.capture(|| rows.assign(table.gather(&tokens).checked_by(&mut check)))?;
/// graph.launch()?;
/// check.verdict()?;
/// # Ok(()) }
/// ```
#[derive(Debug)]
pub struct IndexCheck {
    /// As in `check.hip`.
    pub(super) report: Buffer<u64>,
}

impl IndexCheck {
    /// One that has seen no bad index, at home on `stream`.
    pub fn new(stream: &Stream) -> Result<Self> {
        stream.zeros(4).map(|report| Self { report })
    }

    /// Waits for the operations that it checks, and starts afresh.
    ///
    /// # Errors
    ///
    /// If an index was out of range. The message names one such, and its position.
    pub fn verdict(&mut self) -> Result<()> {
        self.verdict_on("verdict")
    }

    /// As [`Destination::scatter_add`], without the wait.
    pub fn scatter_add<'a, T: Number, I: Expression<Element: Integer>>(
        &mut self,
        output: impl Destination<'a, Element = T>,
        indices: I,
        values: impl Input<T>,
    ) -> Result<()> {
        let (indices, values) = (indices.tree(), values.into_node());
        let roots = [Root::of::<I::Element>(&indices), Root::of::<T>(&values)];
        scatter_add(&mut output.into_view().0, roots, Some(self))
    }

    fn verdict_on(&mut self, operation: &'static str) -> Result<()> {
        let [kind @ (1 | 2), position, index, len] = self.report.to_vec()?[..] else {
            return Ok(());
        };
        self.report.stream().clone().fill(&mut self.report, 0)?;
        let index = if kind == 2 {
            index.cast_signed().into()
        } else {
            i128::from(index)
        };
        let reason = format_args!(
            "the index {index} at position {position} is out of range for {len} elements"
        );
        Err(invalid(operation, reason))
    }

    /// Runs `work` with the user's check, or else with a new one, whose verdict it waits for.
    pub(super) fn around(
        operation: &'static str,
        stream: &Stream,
        given: Option<&mut Self>,
        work: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if let Some(check) = given {
            return work(check);
        } else if hip::is_capturing() {
            let reason =
                "it waits to check its indices, which a graph cannot; give it an IndexCheck";
            return Err(hip::library::LibraryError::refused(
                operation,
                hip::ErrorKind::InvalidState,
                reason,
            ));
        }
        let mut check = Self::new(stream)?;
        work(&mut check)?;
        check.verdict_on(operation)
    }

    /// The indices as one dense row. Each is less than `len`, unless the report says otherwise.
    pub(super) fn admit(
        &mut self,
        stream: &Stream,
        plan: &Plan<'_>,
        shape: &Shape,
        len: usize,
    ) -> Result<Temporary> {
        let mut indices = Temporary::new(stream, position_type(len), Shape::flat(shape.count()))?;
        let space = Space::flat(plan, shape);
        let source = Source::single(plan, &space);
        let kernels = CHECK.load(
            stream.device(),
            &[Setting::Type("Position", indices.element)],
            Some(&source),
        )?;
        let mut launch = source.on(&kernels[0], stream);
        launch
            .untyped_arg(indices.bytes.as_slice_mut())
            .arg(len)
            .arg(&mut self.report);
        // SAFETY: there is room for each element of the source, and the report has its four words.
        unsafe { launch.launch(threads(source.columns))? };
        Ok(indices)
    }
}
