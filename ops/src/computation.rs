//! Running what has been described.

use hip::Stream;

use crate::assign::assign;
use crate::plan::{Plan, stream_for};
use crate::shape::Shape;
use crate::tree::Root;
use crate::view::StridedMut;
use crate::{Array, Element, Expression, Result, invalid};

pub trait Job {
    /// The shape of the result, and the stream for a new array of it.
    fn outline(&self) -> Result<(Shape, Stream)>;

    /// `output` has the result's element type.
    fn write(self, output: &mut StridedMut<'_>) -> Result<()>;
}

/// An array that is yet to be computed: an [`Expression`], or a reduction, scan, sort or gather of one.
///
/// [`assign`](crate::Destination::assign) computes it into memory that you have.
pub trait Computation: Sized + Job {
    /// The type of the result's elements.
    type Output: Element;

    /// Queues the work, and gives the new array that it will fill.
    fn eval(self) -> Result<Array<Self::Output>> {
        let (shape, stream) = self.outline()?;
        let mut array = Array::of(stream.alloc(shape.count())?, shape);
        self.write(&mut array.view_mut().0)?;
        Ok(array)
    }

    /// Computes it, waits, and gives the elements in row-major order.
    fn to_host(self) -> Result<Vec<Self::Output>> {
        hip::library::refuse_capture("to_host")?;
        self.eval()?.to_vec()
    }

    /// Computes it, waits, and gives its one element. Any other number of elements is an error.
    fn item(self) -> Result<Self::Output> {
        match self.outline()? {
            (shape, _) if shape.count() == 1 => Ok(self.to_host()?[0]),
            (shape, _) => Err(invalid(
                "item",
                format_args!("the shape {shape:?} has not just one element"),
            )),
        }
    }
}

impl<E: Expression> Job for E {
    fn outline(&self) -> Result<(Shape, Stream)> {
        outline(
            "eval",
            &Plan::of("eval", Root::of::<E::Element>(&self.tree()))?,
        )
    }

    #[inline]
    fn write(self, output: &mut StridedMut<'_>) -> Result<()> {
        assign(output, Root::of::<E::Element>(&self.tree()), None)
    }
}

impl<E: Expression> Computation for E {
    type Output = E::Element;
}

/// The shape of an expression, and the stream for a new array that is computed from it.
pub(crate) fn outline(operation: &'static str, plan: &Plan<'_>) -> Result<(Shape, Stream)> {
    Ok((
        plan.shape(operation)?,
        stream_for(operation, &[plan], None)?.clone(),
    ))
}

/// The stream for work on these plans that goes into `output`.
pub(crate) fn stream_into(
    operation: &'static str,
    plans: &[&Plan<'_>],
    output: &StridedMut<'_>,
) -> Result<Stream> {
    stream_for(operation, plans, output.as_strided().bytes.stream()).cloned()
}
