//! Computes an expression into an array, in one kernel.

use crate::Result;
use crate::plan::{Plan, stream_for};
use crate::program::Program;
use crate::source::{Source, threads};
use crate::space::Space;
use crate::tree::Root;
use crate::view::StridedMut;

static ASSIGN: Program = Program {
    kernels: &["ops_assign"],
    files: &[include_str!("kernels/assign.hip")],
};

/// Runs on `stream` if there is one, and otherwise where the crate's rule says.
pub(crate) fn assign(
    output: &mut StridedMut<'_>,
    root: Root<'_>,
    stream: Option<&hip::Stream>,
) -> Result<()> {
    const NAME: &str = "assign";
    let (output, mut plan) = (output.as_strided(), Plan::default());
    plan.set_output(output);
    Root {
        element: output.element,
        ..root
    }
    .describe(&mut plan);
    plan.ensure_whole(NAME)?;
    let shape = &output.layout.shape;
    for leaf in &plan.leaves[1..] {
        leaf.ensure_fills(NAME, shape)?;
    }
    let stream = match stream {
        Some(stream) => stream,
        None => stream_for(NAME, &[&plan], output.bytes.stream())?,
    };

    let mut space = Space::default();
    space.follow_output(&plan, shape);
    let source = match space.innermost().stride_of(&plan.leaves[0]) {
        1 => Source::packed(&plan, &space),
        _ => Source::single(&plan, &space),
    };
    let packs = source.rows * ((source.columns + source.width - 1) >> source.width.ilog2());
    if packs == 0 {
        return Ok(());
    }
    let mut launch = ASSIGN.load(stream.device(), &[], Some(&source))?[0].on(stream);
    source.begin(&mut launch);
    // SAFETY: the output is borrowed mutably, and its other copy in the plan only gives an address.
    launch.uses(unsafe { output.bytes.assume_exclusive() });
    // SAFETY: every leaf's layout stays within its memory, and broadcasts to the output's shape. Each
    // element of the output has its own place, which only one thread reads and writes.
    unsafe { launch.launch(threads(packs)) }
}
