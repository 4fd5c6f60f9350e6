//! From the keys' expression to whichever results of a sort are wanted.

use hip::Stream;

use crate::assign::assign;
use crate::computation::stream_into;
use crate::index::Gathering;
use crate::output::{Temporary, Writes, ensure_shape, read_densely, write_densely};
use crate::plan::{Plan, stream_for};
use crate::radix::Sorting;
use crate::shape::Shape;
use crate::tree::Root;
use crate::view::StridedMut;
use crate::{Result, invalid};

#[derive(Clone, Copy, Debug)]
pub(super) struct Request {
    name: &'static str,
    pub(super) descends: bool,
    pub(super) count: Option<usize>,
}

/// At least one is there.
pub(super) struct Outputs<'a> {
    pub(super) values: Option<(Root<'a>, StridedMut<'a>)>,
    pub(super) keys: Option<StridedMut<'a>>,
    pub(super) positions: Option<StridedMut<'a>>,
}

impl Request {
    pub(super) fn new(name: &'static str) -> Self {
        Self {
            name,
            descends: false,
            count: None,
        }
    }

    /// The shapes of the input and of each result.
    fn shapes(self, keys: &Plan<'_>, values: Option<&Plan<'_>>) -> Result<[Shape; 2]> {
        let shape = keys.shape(self.name)?;
        if let Some(other) = values
            .map(|it| it.shape(self.name))
            .transpose()?
            .filter(|it| *it != shape)
        {
            let reason =
                format_args!("the keys have the shape {shape:?}, but the values have {other:?}");
            return Err(invalid(self.name, reason));
        }
        let last = shape.axis(self.name, -1)?;
        match self.count.unwrap_or(shape[last]) {
            count if count <= shape[last] => Ok([shape, shape.shortened(last, count)]),
            count => Err(invalid(
                self.name,
                format_args!("a row of the shape {shape:?} has fewer than {count} elements"),
            )),
        }
    }

    pub(super) fn outline(
        self,
        keys: Root<'_>,
        values: Option<Root<'_>>,
    ) -> Result<(Shape, Stream)> {
        let keys = Plan::of(self.name, keys)?;
        let values = values.map(|root| Plan::of(self.name, root)).transpose()?;
        let stream = stream_for(self.name, &[values.as_ref().unwrap_or(&keys), &keys], None)?;
        Ok((self.shapes(&keys, values.as_ref())?[1], stream.clone()))
    }

    pub(super) fn run(self, root: Root<'_>, mut outputs: Outputs<'_>) -> Result<()> {
        let (name, plan) = (self.name, Plan::of(self.name, root)?);
        let values = (outputs
            .values
            .as_ref()
            .map(|(root, _)| Plan::of(name, *root)))
        .transpose()?;
        let [shape, result] = self.shapes(&plan, values.as_ref())?;
        let wanted = [
            outputs.values.as_ref().map(|(_, it)| it),
            outputs.keys.as_ref(),
            outputs.positions.as_ref(),
        ];
        wanted
            .iter()
            .flatten()
            .try_for_each(|output| ensure_shape(name, &result, output))?;
        let Some(first) = wanted
            .iter()
            .flatten()
            .next()
            .filter(|_| result.count() > 0)
        else {
            return Ok(());
        };
        let stream = &stream_into(name, &[values.as_ref().unwrap_or(&plan), &plan], first)?;

        let (key, descends) = (root.element, self.descends);
        let sorting = Sorting {
            stream,
            key,
            shape,
            descends,
            key_bytes: key.bytes,
        };
        let wants_positions = outputs.positions.is_some() || values.is_some();
        let keep_first = |all: &Temporary, output: &mut StridedMut<'_>| {
            let mut first = all.view();
            first.layout.shape = result;
            assign(output, Root::view(&first), Some(stream))
        };
        let mut positions = None;
        read_densely(stream, (root, &plan, shape), |keys| {
            match &mut outputs.keys {
                Some(output) if result == shape => {
                    write_densely(name, stream, (output, shape, Writes::All), |sorted| {
                        sorting
                            .run(keys, sorted, wants_positions)
                            .map(|found| positions = found)
                    })
                }
                output => {
                    let mut sorted = Temporary::new(stream, key, shape)?;
                    positions = sorting.run(keys, sorted.bytes.as_slice_mut(), wants_positions)?;
                    output
                        .as_mut()
                        .map_or(Ok(()), |output| keep_first(&sorted, output))
                }
            }
        })?;

        if let (Some(positions), Some(output)) = (&positions, &mut outputs.positions) {
            keep_first(positions, output)?;
        }
        if let (Some(indices), Some(plan), Some((_, output))) =
            (&positions, &values, &mut outputs.values)
        {
            let (axis, count, row_step) = (
                shape.len() - 1,
                result.size_from_end(0),
                shape.size_from_end(0),
            );
            let gathering = Gathering {
                name,
                stream,
                plan,
                shape,
                axis,
                result,
                count,
                row_step,
            };
            // SAFETY: each row has a position for each of its elements, which lies within it.
            unsafe { gathering.run(indices, None, output)? };
        }
        Ok(())
    }
}
