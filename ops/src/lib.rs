//! Array arithmetic on the GPU with no `unsafe`: fused expressions, reductions, scan and sort.
//!
//! ```no_run
//! use ops::prelude::*;
//!
//! let stream = hip::Device::new(0)?.create_stream()?;
//! let (x, b) = (stream.upload(&[1.0f32, 2.0])?, stream.upload(&[0.0f32, 1.0])?);
//! let mut y = stream.alloc::<f32>(2)?;
//! y.assign(3.0 * &x + b.exp())?; // one kernel
//! let largest = y.abs().max().item()?;
//! # Ok::<(), ops::Error>(())
//! ```
//!
//! Operators and methods only describe work. A description is a [`Computation`], and there are two
//! ways to run one: [`assign`](Destination::assign) writes it into memory that you have, and
//! [`eval`](Computation::eval) into a new [`Array`]. Neither waits, and both can be captured.
//!
//! | for | see |
//! | --- | --- |
//! | what goes into an expression | [`Expression`], [`Math`], [`arange`], [`indices`] |
//! | shapes, slices and transposes | [`Array`], [`ArrayView`], [`Shaped`], [`s!`] |
//! | sums, extremes, means and norms | [`Reduce`] |
//! | running sums | [`Scan`] |
//! | sorting, top-k, unique values and binary search | [`Sort`] |
//! | gathering, filtering and histograms | [`Select`] |
//! | adding at indices | [`Destination::scatter_add`] |
//!
//! # Streams
//!
//! Work goes to the home stream of the memory that it is assigned to. A new array is at home with
//! the first operand that is not frozen, or else with the first. [`Expression::on`] names another
//! stream. Operands are [ordered](hip#ordering) as for any operation.
//!
//! # Results
//!
//! - Shapes broadcast as in NumPy, and have at most 8 axes. An expression has at most 32 different
//!   arrays, 64 scalars and 512 terms.
//! - Floats round after each operation, as on the CPU; [`Math::mul_add`] fuses two. The 16-bit
//!   floats are computed in `f32`, and rounded when they are stored, reduced or converted.
//! - Integers wrap. Division rounds toward zero, and `x / 0` and `x % 0` are 0. A shift by the
//!   width or more, or by a negative count, shifts out every bit.
//! - No result depends on timing, so a program gives the same bits in every run.
//!
//! An output cannot overlap an input, since it is borrowed mutably. [`Destination::update`]
//! computes an array from its own elements.
//!
//! ```compile_fail,E0502
//! # use ops::prelude::*;
//! # fn f(mut y: hip::Buffer<f32>) {
//! y.assign(&y + 1.0);
//! # }
//! ```
//!
//! Nor are element types ever mixed without a word:
//!
//! ```compile_fail,E0277
//! # fn f(x: hip::Buffer<f32>, y: hip::Buffer<f64>) {
//! let _ = &x + &y;
//! # }
//! ```

mod array;
mod assign;
mod computation;
mod cut;
mod destination;
mod element;
mod expression;
mod filter;
mod histogram;
mod index;
mod layout;
mod math;
mod name;
mod output;
mod plan;
mod program;
mod radix;
mod reduce;
mod scan;
mod search;
mod select;
mod shape;
mod sort;
mod source;
mod space;
mod ties;
mod tree;
mod view;

pub use array::Array;
pub use computation::Computation;
pub use cut::{Cut, NewAxis};
pub use destination::Destination;
pub use element::{Element, Float, Inexact, Integer, Number, Real};
pub use expression::{Expression, Input, arange, indices};
pub use filter::{Filter, Unique};
pub use hip::expression::Expr;
pub use hip::{Error, ErrorKind, Result};
#[cfg(feature = "f16")]
pub use hip::{bf16, f16};
pub use histogram::Histogram;
pub use index::{Gather, IndexCheck};
pub use math::Math;
pub use num_complex::{Complex, Complex32, Complex64};
pub use reduce::{Axes, Reduce, Reduction};
pub use scan::{Running, Scan};
pub use search::Search;
pub use select::Select;
pub use sort::{Sort, Sorted, SortedByKey, SortedPositions};
pub use tree::{Current, Node};
pub use view::{ArrayView, ArrayViewMut, Shaped, ShapedMut};

/// The traits that give buffers and views their methods: `use ops::prelude::*;`
pub mod prelude {
    pub use crate::{
        Array, Computation, Destination, Expression, Math, NewAxis, Reduce, Scan, Select, Shaped,
        ShapedMut, Sort, arange, indices, s,
    };
}

#[cold]
fn invalid(operation: &'static str, reason: impl std::fmt::Display) -> Error {
    hip::library::LibraryError::refused(operation, ErrorKind::InvalidArgument, reason)
}
