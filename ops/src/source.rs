//! An expression as a kernel reads it: the C++ that computes its elements, and that code's arguments.
//!
//! The arguments are one struct of 64-bit words: the number of rows and of columns; the size of each
//! axis but the first of those two groups; for each leaf its address and strides, without the last
//! stride if that is 0 or 1; and then the scalars.

use std::fmt::Write;

use arrayvec::ArrayVec;
use hip::{Grid, Kernel, Launch, Stream};

use crate::plan::{Leaf, MAX_LEAVES, MAX_SCALARS, Plan, Term};
use crate::program::{Key, MOST_BLOCKS, THREADS};
use crate::shape::MAX_RANK;
use crate::space::Space;

const MAX_WORDS: usize = 512;
const _: () = assert!(2 + MAX_RANK + MAX_LEAVES * (MAX_RANK + 2) + 2 * MAX_SCALARS <= MAX_WORDS);

/// Up to these, a kernel counts in 32 bits.
const MOST_NARROW_ELEMENTS: usize = 1 << 30;
const MOST_NARROW_BYTES: usize = 1 << 31;

/// What a leaf's stride along the innermost axis is known to be, as in `source.hip`.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    Zero,
    One,
    Any,
}

#[derive(Clone, Copy)]
pub(crate) struct Source<'p, 'a> {
    pub(crate) plan: &'p Plan<'a>,
    pub(crate) space: &'p Space,
    pub(crate) rows: usize,
    pub(crate) columns: usize,
    /// How many neighbouring columns a thread takes at once.
    pub(crate) width: usize,
    is_wide: bool,
}

impl<'p, 'a> Source<'p, 'a> {
    /// One that is read an element at a time. Every leaf broadcasts to the shape of `space`.
    #[inline]
    pub(crate) fn single(plan: &'p Plan<'a>, space: &'p Space) -> Self {
        let (rows, columns) = (space.rows(), space.columns());
        let is_large = |leaf: &Leaf<'_>| leaf.memory.is_some_and(|it| it.len() > MOST_NARROW_BYTES);
        let is_wide =
            rows.max(1) * columns.max(1) > MOST_NARROW_ELEMENTS || plan.leaves.iter().any(is_large);
        Self {
            plan,
            space,
            rows,
            columns,
            width: 1,
            is_wide,
        }
    }

    /// One that is read in packs of up to 16 bytes, if no pack can straddle two runs of its innermost axis.
    #[inline]
    pub(crate) fn packed(plan: &'p Plan<'a>, space: &'p Space) -> Self {
        let widest = plan
            .leaves
            .iter()
            .fold(2, |widest, leaf| leaf.element.bytes.max(widest));
        let (width, run) = (16 >> widest.ilog2(), space.innermost().size);
        let fits = match space.axes.len() - space.row_rank {
            1 => space.row_rank == 0 || run >= width,
            _ => run.is_multiple_of(width),
        };
        Self {
            width: if fits { width } else { 1 },
            ..Self::single(plan, space)
        }
    }

    #[inline]
    fn step(&self, leaf: &Leaf<'_>) -> Step {
        match self.space.innermost().stride_of(leaf) {
            0 => Step::Zero,
            1 => Step::One,
            _ => Step::Any,
        }
    }

    /// Adds all that [`text`](Self::text) depends on.
    #[inline]
    pub(crate) fn add_to(&self, key: &mut Key) {
        let Self { plan, space, .. } = *self;
        let counts = [
            space.row_rank,
            space.axes.len(),
            self.width,
            self.is_wide.into(),
            plan.leaves.len(),
        ];
        key.push(counts.iter().fold(0, |packed, count| packed << 6 | count));
        for leaf in &plan.leaves {
            key.push_name(leaf.element.name, self.step(leaf) as usize);
        }
        for &term in &plan.terms {
            match term {
                Term::Call(name, operands) => key.push_name(name, usize::from(operands) << 2),
                Term::Convert(name) => key.push_name(name, 1),
                Term::Scalar(name, word) => key.push_name(name, usize::from(word) << 2 | 2),
                Term::Leaf(index) => key.push(usize::from(index) << 2 | 3),
            }
        }
    }

    /// What comes before `source.hip`, and what comes after.
    pub(crate) fn text(&self) -> [String; 2] {
        let Self {
            plan,
            space,
            width,
            is_wide,
            ..
        } = *self;
        let (rank, row_rank) = (space.axes.len(), space.row_rank);
        let mut word = 2 + rank - 1 - usize::from(row_rank > 0);
        let [mut types, mut leaves, mut whole, mut partial] = [const { String::new() }; 4];
        for (index, leaf) in plan.leaves.iter().enumerate() {
            let (name, step) = (leaf.element.name, self.step(leaf));
            _ = writeln!(
                types,
                "template <int N> using Leaf{index} = Leaf<{name}, {word}, Step::{step:?}, N>;"
            );
            _ = writeln!(leaves, "    Leaf{index}<N> leaf{index}(words, place);");
            _ = write!(whole, " leaf{index}.load_all();");
            _ = write!(partial, " leaf{index}.load(count);");
            word += rank + usize::from(step == Step::Any);
        }
        let words = size_class(word + plan.scalar_words.len());
        let value = formula(&mut plan.terms.iter().copied(), word);
        let before = format!(
            "constexpr int WORDS = {words}, RANK = {rank}, ROW_RANK = {row_rank}, WIDTH = {width};\n\
             constexpr bool IS_WIDE = {is_wide};\n"
        );
        let after = format!(
            "{types}\
             template <int N> INLINE auto read(const Words& words, Index row, Index column, int count = N) {{\n    \
                 Place place(words, row, column);\n\
                 {leaves}    \
                 if (count == N) {{{whole} }} else {{{partial} }}\n    \
                 return make_pack<N>([&](int i) {{ return {value}; }});\n\
             }}\n\
             using Value = typename decltype(read<1>(Words(), 0, 0))::Element;\n"
        );
        [before, after]
    }

    /// Begins a launch of a kernel that was compiled for this source, with its first argument.
    #[inline]
    pub(crate) fn begin(&self, launch: &mut Launch<'a>) {
        let Self { plan, space, .. } = *self;
        let mut words = ArrayVec::<u64, MAX_WORDS>::new();
        words.push(self.rows as u64);
        words.push(self.columns as u64);
        for (index, axis) in space.axes.iter().enumerate() {
            if index != 0 && index != space.row_rank {
                words.push(axis.size as u64);
            }
        }
        let outer = &space.axes[..space.axes.len() - 1];
        for leaf in &plan.leaves {
            words.push(leaf.address as u64);
            outer
                .iter()
                .for_each(|axis| words.push(axis.stride_of(leaf) as u64));
            if self.step(leaf) == Step::Any {
                words.push(space.innermost().stride_of(leaf) as u64);
            }
        }
        plan.scalar_words.iter().for_each(|&word| words.push(word));
        match size_class(words.len()) {
            8 => push_words::<8>(launch, &words),
            16 => push_words::<16>(launch, &words),
            32 => push_words::<32>(launch, &words),
            64 => push_words::<64>(launch, &words),
            128 => push_words::<128>(launch, &words),
            256 => push_words::<256>(launch, &words),
            _ => push_words::<MAX_WORDS>(launch, &words),
        }
        for leaf in &plan.leaves[plan.has_output.into()..] {
            launch.uses(leaf.memory);
        }
    }

    pub(crate) fn on(&self, kernel: &'a Kernel, stream: &'a Stream) -> Launch<'a> {
        let mut launch = kernel.on(stream);
        self.begin(&mut launch);
        launch
    }
}

/// For a kernel that loops over so many blocks' work.
#[inline]
pub(crate) fn blocks(count: usize) -> Grid {
    Grid::new(count.min(MOST_BLOCKS), THREADS)
}

/// For a kernel that loops over so many threads' work.
#[inline]
pub(crate) fn threads(count: usize) -> Grid {
    blocks(count.div_ceil(THREADS))
}

/// A launch takes a struct whose size is known to Rust, so there are only a few.
#[inline]
fn size_class(words: usize) -> usize {
    words.next_power_of_two().max(8)
}

#[inline]
fn push_words<const N: usize>(launch: &mut Launch<'_>, words: &[u64]) {
    let mut all = [0u64; N];
    all[..words.len()].copy_from_slice(words);
    launch.arg(all);
}

fn formula(terms: &mut dyn Iterator<Item = Term>, first_scalar: usize) -> String {
    match terms.next() {
        Some(Term::Call(name, count)) => {
            let operands = Vec::from_iter((0..count).map(|_| formula(terms, first_scalar)));
            format!("ops::{name}({})", operands.join(", "))
        }
        Some(Term::Convert(name)) => format!("convert<{name}>({})", formula(terms, first_scalar)),
        Some(Term::Leaf(index)) => format!("leaf{index}[i]"),
        Some(Term::Scalar(name, word)) => format!(
            "scalar<{name}>(words, {})",
            first_scalar + usize::from(word)
        ),
        None => String::new(),
    }
}
