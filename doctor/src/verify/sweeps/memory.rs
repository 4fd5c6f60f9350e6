//! Copies, fills and graphs.

use hip::{PinnedBuffer, Pitched};

use super::{Trial, widened};
use crate::problem::Outcome;

fn bytes(len: usize) -> Vec<u8> {
    (0..len).map(|index| (index * index % 251) as u8).collect()
}

pub(super) fn copies(
    Trial {
        stream,
        sizes,
        tally,
    }: &mut Trial,
) -> Outcome<()> {
    let other = stream.device().create_stream()?;
    // The longer ones pass the sizes at which we and HIP change to another way of copying.
    let lengths = sizes
        .iter()
        .flat_map(|&size| [size, size << 10, (size << 12) + 1]);
    for (len, offset) in lengths.zip([0, 1, 2, 3, 17].into_iter().cycle()) {
        let data = bytes(len);
        tally.check(
            format_args!("{len} bytes at {offset}, by two streams"),
            0.0,
            || {
                let (source, mut padded) = (stream.upload(&data)?, stream.filled(len + 32, 255u8)?);
                let mut pinned = PinnedBuffer::<u8>::alloc(len)?;
                other.copy(&source, &mut pinned)?;
                stream.copy(&pinned, padded.slice_mut(offset..offset + len)?)?;
                let mut wanted = vec![255; len + 32];
                wanted[offset..offset + len].copy_from_slice(&data);
                Ok((widened(&other.download(&padded)?), widened(&wanted)))
            },
        );
    }
    for &len in sizes.iter() {
        tally.check(format_args!("a fill of {len} triples"), 0.0, || {
            let mut triples = stream.zeros::<[u16; 3]>(len + 2)?;
            stream.fill(triples.slice_mut(1..=len)?, [1, 2, 3])?;
            let wanted = [&[0; 3][..], &[1u16, 2, 3].repeat(len), &[0; 3]].concat();
            Ok((widened(triples.to_vec()?.as_flattened()), widened(&wanted)))
        });
        tally.check(format_args!("7 rows of {len} bytes"), 0.0, || {
            let (data, mut dense) = (bytes(7 * (len + 3)), stream.alloc::<u8>(7 * len)?);
            let rows = stream.upload(&data)?;
            stream.copy_2d(
                Pitched::new(&rows, len + 3),
                Pitched::new(&mut dense, len),
                [7, len],
            )?;
            let wanted = Vec::from_iter(data.chunks(len + 3).flat_map(|row| widened(&row[..len])));
            Ok((widened(&dense.to_vec()?), wanted))
        });
    }
    Ok(())
}

/// Each replay moves every element one place on, so a node out of order shows.
pub(super) fn graphs(
    Trial {
        stream,
        sizes,
        tally,
    }: &mut Trial,
) -> Outcome<()> {
    const LEN: usize = 4099;
    for &steps in sizes.iter() {
        tally.check(format_args!("3 replays of {steps} rotations"), 0.0, || {
            let mut wanted = bytes(LEN);
            let mut data = stream.upload(&wanted)?;
            let (graph, ()) = stream.capture(|| {
                (0..steps).try_for_each(|_| {
                    let old = stream.duplicate(&data)?;
                    stream.copy(old.slice(1..)?, data.slice_mut(..LEN - 1)?)?;
                    stream.copy(old.slice(..1)?, data.slice_mut(LEN - 1..)?)
                })
            })?;
            (0..3).try_for_each(|_| graph.launch())?;
            wanted.rotate_left(3 * steps % LEN);
            Ok((widened(&data.to_vec()?), widened(&wanted)))
        });
    }
    Ok(())
}
