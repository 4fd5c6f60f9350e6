//! Reading at indices.

use std::marker::PhantomData;

use hip::{Buffer, Stream};

use super::IndexCheck;
use crate::computation::{Job, stream_into};
use crate::element::{Sealed, Type};
use crate::output::{Temporary, Writes, ensure_shape, write_densely};
use crate::plan::{Plan, stream_for};
use crate::program::{Program, Setting};
use crate::shape::Shape;
use crate::source::{Source, threads};
use crate::space::Space;
use crate::tree::Root;
use crate::view::StridedMut;
use crate::{Computation, Element, Expression, Integer, Node, Result, invalid};

static GATHER: Program = Program {
    kernels: &["ops_gather"],
    files: &[include_str!("../kernels/gather.hip")],
};

const NAME: &str = "gather";

/// Elements at indices, from [`Select::gather`](crate::Select::gather). It is a [`Computation`].
#[derive(Debug)]
#[must_use = "it computes nothing until it is assigned or evaluated"]
pub struct Gather<'a, T, N, I> {
    values: N,
    indices: I,
    index: Type,
    mode: Mode,
    check: Option<&'a mut IndexCheck>,
    element: PhantomData<T>,
}

#[derive(Clone, Copy, Debug)]
enum Mode {
    Along(isize),
    PerRow,
}

impl<'a, T, N, I> Gather<'a, T, N, I> {
    pub(crate) fn new<E: Expression<Element: Integer, Tree = I>>(values: N, indices: E) -> Self {
        let (indices, index) = (indices.tree(), <E::Element>::TYPE);
        Self {
            values,
            indices,
            index,
            mode: Mode::Along(0),
            check: None,
            element: PhantomData,
        }
    }

    /// Indexes this axis. A negative number counts from the last.
    #[doc(alias = "axis")]
    pub fn along(self, axis: isize) -> Self {
        Self {
            mode: Mode::Along(axis),
            ..self
        }
    }

    /// Indexes the last axis, with other indices for each row: `result[i, j] = x[i, indices[i, j]]`.
    /// The two shapes differ only in that axis.
    #[doc(alias = "take_along_axis")]
    pub fn per_row(self) -> Self {
        Self {
            mode: Mode::PerRow,
            ..self
        }
    }

    /// Leaves a bad index for `check` to report, so that it does not wait.
    pub fn checked_by(self, check: &'a mut IndexCheck) -> Self {
        Self {
            check: Some(check),
            ..self
        }
    }
}

impl<T: Element, N: Node, I: Node> Job for Gather<'_, T, N, I> {
    fn outline(&self) -> Result<(Shape, Stream)> {
        let values = Plan::of(NAME, Root::of::<T>(&self.values))?;
        let indices = Plan::of(
            NAME,
            Root {
                tree: &self.indices,
                element: self.index,
            },
        )?;
        let (_, result) = self
            .mode
            .resolve(&values.shape(NAME)?, &indices.shape(NAME)?)?;
        Ok((
            result,
            stream_for(NAME, &[&values, &indices], None)?.clone(),
        ))
    }

    fn write(self, output: &mut StridedMut<'_>) -> Result<()> {
        let roots = [
            Root::of::<T>(&self.values),
            Root {
                tree: &self.indices,
                element: self.index,
            },
        ];
        self.mode.run(roots, self.check, output)
    }
}

impl<T: Element, N: Node, I: Node> Computation for Gather<'_, T, N, I> {
    type Output = T;
}

impl Mode {
    /// The axis that is indexed, and the shape of the result.
    fn resolve(self, values: &Shape, indices: &Shape) -> Result<(usize, Shape)> {
        if let Self::Along(number) = self {
            let axis = values.axis(NAME, number)?;
            let sizes = [&values[..axis], indices, &values[axis + 1..]]
                .into_iter()
                .flatten();
            return Ok((axis, Shape::collect(NAME, sizes.copied())?));
        }
        let last = values.axis(NAME, -1)?;
        if indices.split_last().map(|(_, rows)| rows) != Some(&values[..last]) {
            let reason = format_args!(
                "indices of the shape {indices:?} do not have the rows of the shape {values:?}"
            );
            return Err(invalid(NAME, reason));
        }
        Ok((last, *indices))
    }

    fn run(
        self,
        [values, indices]: [Root<'_>; 2],
        check: Option<&mut IndexCheck>,
        output: &mut StridedMut<'_>,
    ) -> Result<()> {
        let (plan, indices) = (&Plan::of(NAME, values)?, Plan::of(NAME, indices)?);
        let (shape, indices_shape) = (plan.shape(NAME)?, indices.shape(NAME)?);
        let (axis, result) = self.resolve(&shape, &indices_shape)?;
        ensure_shape(NAME, &result, output)?;
        let stream = &stream_into(NAME, &[plan, &indices], output)?;
        let (count, row_step) = match self {
            Self::Along(_) => (indices_shape.count(), 0),
            Self::PerRow => (indices_shape[axis], indices_shape[axis]),
        };
        let gathering = Gathering {
            name: NAME,
            stream,
            plan,
            shape,
            axis,
            result,
            count,
            row_step,
        };
        IndexCheck::around(NAME, stream, check, |check| {
            let indices = check.admit(stream, &indices, &indices_shape, shape[axis])?;
            // SAFETY: each row has its indices, which are in range unless the report says otherwise.
            unsafe { gathering.run(&indices, Some(&check.report), output) }
        })
    }
}

/// The launch of `gather.hip`.
pub(crate) struct Gathering<'p, 'a> {
    pub(crate) name: &'static str,
    pub(crate) stream: &'a Stream,
    /// Of the values.
    pub(crate) plan: &'p Plan<'a>,
    pub(crate) shape: Shape,
    pub(crate) axis: usize,
    /// Has `count` elements in place of that axis.
    pub(crate) result: Shape,
    pub(crate) count: usize,
    pub(crate) row_step: usize,
}

impl Gathering<'_, '_> {
    /// # Safety
    ///
    /// For each position before the axis, `count` indices lie `row_step` further on. Each is less
    /// than the size of the axis, unless there is a report whose first word is not zero.
    pub(crate) unsafe fn run(
        &self,
        indices: &Temporary,
        report: Option<&Buffer<u64>>,
        output: &mut StridedMut<'_>,
    ) -> Result<()> {
        let Self {
            stream,
            plan,
            shape,
            axis,
            result,
            ..
        } = *self;
        let space = Space::new(plan, &shape, &[axis]);
        let (source, inner) = (
            Source::single(plan, &space),
            shape[axis + 1..].iter().product::<usize>(),
        );
        let settings = [
            Setting::Type("Result", output.as_strided().element),
            Setting::Type("Position", indices.element),
        ];
        let writes = if report.is_some() {
            Writes::Some
        } else {
            Writes::All
        };
        write_densely(self.name, stream, (output, result, writes), |gathered| {
            let mut launch = source.on(
                &GATHER.load(stream.device(), &settings, Some(&source))?[0],
                stream,
            );
            launch
                .untyped_arg(gathered)
                .untyped_arg(indices.bytes.as_slice())
                .arg(report);
            launch
                .arg(result.count())
                .arg(self.count)
                .arg(inner)
                .arg(self.row_step);
            // SAFETY: the output has the result's shape, and the caller vouches for the indices.
            unsafe { launch.launch(threads(result.count())) }
        })
    }
}
