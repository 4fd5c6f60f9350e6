//! Adding at indices. They are sorted first, so that no sum needs an atomic operation, whose order would vary.

use super::IndexCheck;
use crate::Result;
use crate::computation::stream_into;
use crate::output::{Temporary, Writes, write_densely};
use crate::plan::Plan;
use crate::program::{Program, Setting};
use crate::radix::Sorting;
use crate::shape::Shape;
use crate::source::{Source, threads};
use crate::space::{AxisNumbers, Space};
use crate::tree::Root;
use crate::view::StridedMut;

static SCATTER: Program = Program {
    kernels: &["ops_scatter_add"],
    files: &[include_str!("../kernels/scatter.hip")],
};

pub(crate) fn scatter_add(
    output: &mut StridedMut<'_>,
    [indices, values]: [Root<'_>; 2],
    check: Option<&mut IndexCheck>,
) -> Result<()> {
    const NAME: &str = "scatter_add";
    let (element, target) = (output.as_strided().element, *output.shape());
    let (indices, values) = (
        Plan::of(NAME, indices)?,
        Plan::of(NAME, Root { element, ..values })?,
    );
    let (len, indices_shape) = (target[target.axis(NAME, 0)?], indices.shape(NAME)?);
    let shape = Shape::collect(NAME, indices_shape.iter().chain(&target[1..]).copied())?;
    values.shape(NAME)?.ensure_fills(NAME, &shape)?;
    let stream = &stream_into(NAME, &[&values, &indices], output)?;
    let space = Space::new(
        &values,
        &shape,
        &AxisNumbers::from_iter(indices_shape.len()..shape.len()),
    );
    let source = Source::single(&values, &space);

    IndexCheck::around(NAME, stream, check, |check| {
        let indices = check.admit(stream, &indices, &indices_shape, len)?;
        let (key, key_bytes) = (indices.element, (len.max(2) - 1).ilog2() as usize / 8 + 1);
        let sorting = Sorting {
            stream,
            key,
            shape: Shape::flat(source.rows),
            descends: false,
            key_bytes,
        };
        let mut sorted = Temporary::new(stream, key, sorting.shape)?;
        let origins = sorting.run(indices.bytes.as_slice(), sorted.bytes.as_slice_mut(), true)?;
        let origins = origins.expect("they were asked for");
        let settings = [
            Setting::Type("Result", element),
            Setting::Type("Position", key),
            Setting::Type("Origin", origins.element),
        ];
        write_densely(NAME, stream, (output, target, Writes::Some), |sums| {
            let mut launch = source.on(
                &SCATTER.load(stream.device(), &settings, Some(&source))?[0],
                stream,
            );
            launch
                .untyped_arg(sums)
                .untyped_arg(sorted.bytes.as_slice())
                .untyped_arg(origins.bytes.as_slice())
                .arg(&check.report);
            // SAFETY: the source has a row for each origin, as long as one of the output. Each index is
            // a row of the output, or the report makes the kernel return at once.
            unsafe { launch.launch(threads(shape.count())) }
        })
    })
}
