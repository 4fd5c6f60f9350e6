//! Binary search in a sorted array.

use std::marker::PhantomData;

use hip::Stream;

use crate::computation::{Job, stream_into};
use crate::output::{Writes, read_densely, write_densely};
use crate::plan::{Plan, stream_for};
use crate::program::{Program, Setting};
use crate::shape::Shape;
use crate::source::{Source, threads};
use crate::space::Space;
use crate::tree::Root;
use crate::view::StridedMut;
use crate::{Computation, Node, Real, Result, invalid};

static SEARCH: Program = Program {
    kernels: &["ops_search"],
    files: &[
        include_str!("kernels/order.hip"),
        include_str!("kernels/search.hip"),
    ],
};

const NAME: &str = "search_sorted";

/// Places in a sorted array, from [`Sort::search_sorted`](crate::Sort::search_sorted). It is a
/// [`Computation`] of the values' shape.
#[derive(Clone, Copy, Debug)]
#[must_use = "it computes nothing until it is assigned or evaluated"]
pub struct Search<T, K, V> {
    keys: K,
    values: V,
    is_right: bool,
    element: PhantomData<T>,
}

impl<T, K, V> Search<T, K, V> {
    pub(crate) fn new(keys: K, values: V) -> Self {
        Self {
            keys,
            values,
            is_right: false,
            element: PhantomData,
        }
    }

    /// Gives the last such place, after all elements that equal the value.
    #[doc(alias = "upper_bound")]
    pub fn right(self) -> Self {
        Self {
            is_right: true,
            ..self
        }
    }
}

impl<T: Real, K: Node, V: Node> Job for Search<T, K, V> {
    fn outline(&self) -> Result<(Shape, Stream)> {
        let keys = Plan::of(NAME, Root::of::<T>(&self.keys))?;
        let values = Plan::of(NAME, Root::of::<T>(&self.values))?;
        Ok((
            values.shape(NAME)?,
            stream_for(NAME, &[&keys, &values], None)?.clone(),
        ))
    }

    fn write(self, output: &mut StridedMut<'_>) -> Result<()> {
        search(
            Root::of::<T>(&self.keys),
            Root::of::<T>(&self.values),
            self.is_right,
            output,
        )
    }
}

impl<T: Real, K: Node, V: Node> Computation for Search<T, K, V> {
    type Output = i64;
}

fn search(
    root: Root<'_>,
    values: Root<'_>,
    is_right: bool,
    output: &mut StridedMut<'_>,
) -> Result<()> {
    let (keys, values) = (Plan::of(NAME, root)?, Plan::of(NAME, values)?);
    let (keys_shape, shape) = (keys.shape(NAME)?, values.shape(NAME)?);
    let [len] = *keys_shape else {
        return Err(invalid(
            NAME,
            format_args!("the sorted array has the shape {keys_shape:?}, and not one axis"),
        ));
    };
    let (stream, space) = (
        stream_into(NAME, &[&keys, &values], output)?,
        Space::flat(&values, &shape),
    );
    let source = Source::single(&values, &space);
    write_densely(NAME, &stream, (output, shape, Writes::All), |places| {
        let kernels = SEARCH.load(
            stream.device(),
            &[Setting::Type("Key", root.element)],
            Some(&source),
        )?;
        read_densely(&stream, (root, &keys, keys_shape), |keys| {
            let mut launch = source.on(&kernels[0], &stream);
            launch
                .untyped_arg(keys)
                .arg(len)
                .untyped_arg(places)
                .arg(u32::from(is_right));
            // SAFETY: there are `len` keys, and a place for each element of the source.
            unsafe { launch.launch(threads(source.columns)) }
        })
    })
}
