//! MIOpen compiles its CTC kernel anew for each total length of the labels, which is nearly every
//! batch. It also goes through the softmax that races, and reads outside an empty transcript.

use std::collections::HashMap;

use hip::library::Kernels;
use hip::{Buffer, Grid, SliceMut};

use super::softmax;
use crate::{AsTensor, AsTensorMut, Dnn, Element, Result, Shape, Softmax};
use crate::{Tensor, TensorMut, Transcript};

static KERNELS: Kernels = Kernels::new(include_str!("ctc.hip"));

const MOST_BLOCKS: usize = 1 << 20;

/// For each sample, the kernels' `Sample` and then a `Label` for each label, in a row of `width`.
fn table(transcripts: &[Transcript<'_>], width: usize) -> Vec<[u32; 3]> {
    let mut table = vec![[0; 3]; transcripts.len() * width];
    let mut last_places = HashMap::new();
    for (row, &Transcript { labels, steps }) in table.chunks_mut(width).zip(transcripts) {
        row[0] = [steps as u32, labels.len() as u32, 0];
        last_places.clear();
        for (place, &label) in labels.iter().enumerate() {
            let earlier = last_places.insert(label, place);
            row[1 + place] = [label, earlier.is_none().into(), 0];
            if let Some(earlier) = earlier {
                row[1 + earlier][2] = place as u32;
            }
        }
    }
    table
}

/// `lattice` is steps by samples by the states of the longest transcript. The steps may be none.
pub(crate) fn loss<T: Element>(
    dnn: &Dnn,
    lattice: Shape,
    logits: Tensor<'_, T>,
    transcripts: &[Transcript<'_>],
    blank: u32,
    mut losses: SliceMut<'_, f32>,
    gradient: Option<TensorMut<'_, T>>,
) -> Result<()> {
    let (stream, shape, states) = (dnn.stream(), logits.shape, lattice.sizes()[2]);
    let (samples, classes) = (transcripts.len(), shape.sizes()[2]);
    let rows = shape.sizes()[0] * samples;
    let mut logs = stream.alloc::<f32>(shape.len())?;
    if rows > 0 {
        let (wide, logs) = (dnn.widen(logits)?, logs.tensor_mut(shape)?);
        softmax::forward(
            stream,
            Softmax::Log,
            [rows, classes, 1],
            wide.tensor(shape)?,
            logs,
        )?;
    }
    let table = stream.upload(&table(transcripts, states / 2 + 1))?;
    let mut paths: Buffer<f32> = stream.alloc(lattice.len())?;
    let gradient = gradient.filter(|_| rows > 0);
    let mut tails: Option<Buffer<f32>> = match gradient {
        Some(_) => Some(stream.alloc(2 * samples * states)?),
        None => None,
    };
    let problem = [samples as u32, classes as u32, states as u32, blank];
    let threads = states.next_power_of_two().clamp(64, 256);
    // SAFETY: the buffers have the sizes that `problem` states, the labels and the blank are less
    // than `classes`, and no sample has more steps than the tensors. Each block writes its own part.
    unsafe {
        let grid = Grid::new(samples.min(MOST_BLOCKS), threads);
        let (tails, losses) = (tails.as_mut().map(Buffer::as_slice_mut), losses.reborrow());
        launch!(stream, "ctc_paths"[], grid, problem, &table, &logs, &mut paths, tails, losses)?;
        let Some(gradient) = gradient else {
            return Ok(());
        };
        let grid = Grid::new(rows.min(MOST_BLOCKS), 256);
        launch!(
            stream,
            "ctc_gradient"[T::NAME],
            grid,
            problem,
            rows as u32,
            &table,
            &logs,
            &paths,
            gradient.data
        )
    }
}
