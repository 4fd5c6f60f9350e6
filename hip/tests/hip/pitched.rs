//! Copies and fills of rectangles and boxes, against loops on the host.

use fastrand::Rng;
use hip::{Device, ErrorKind, PinnedBuffer, Pitched, SliceMut};

use crate::support::{assert_refused, counting, device, hip_is_at_least, in_own_process, stream};

/// Where a box lies in a buffer that ends with the box's last element.
#[derive(Clone, Copy, Debug)]
struct Place {
    start: usize,
    pitch: usize,
    height: usize,
}

impl Place {
    fn random(rng: &mut Rng, [_, rows, columns]: [usize; 3]) -> Self {
        Self {
            start: rng.usize(0..50),
            pitch: columns + rng.usize(0..4),
            height: rows + rng.usize(0..3),
        }
    }

    fn indices(self, [layers, rows, columns]: [usize; 3]) -> Vec<usize> {
        let rows =
            (0..layers).flat_map(|layer| (0..rows).map(move |row| layer * self.height + row));
        rows.flat_map(|row| (0..columns).map(move |column| self.start + row * self.pitch + column))
            .collect()
    }

    fn of<Data>(self, data: Data) -> Pitched<Data> {
        Pitched::new(data, self.pitch).rows_per_layer(self.height)
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn boxes_go_where_host_loops_put_them_and_nowhere_else() {
    in_own_process(|| {
        device().set_cache_limit(Some(0)).unwrap();
        let (stream, mut rng) = (stream(), Rng::with_seed(3));
        for round in 0..120 {
            let extent = [rng.usize(1..4), rng.usize(1..6), rng.usize(1..9)];
            let (from, to) = (
                Place::random(&mut rng, extent),
                Place::random(&mut rng, extent),
            );
            let (read, written) = (from.indices(extent), to.indices(extent));
            let host: Vec<u16> = (0..=read[read.len() - 1] as u16).collect();
            let mut got = vec![0xeeee; written[written.len() - 1] + 1];
            let mut wanted = got.clone();
            let (source, mut destination) =
                (stream.upload(&host).unwrap(), stream.upload(&got).unwrap());
            let source = from.of(source.slice(from.start..).unwrap());
            let target = to.of(destination.slice_mut(to.start..).unwrap());

            let (way, value) = (round % 6, [0x0707, 0x1234][round % 2]);
            match way {
                0 => stream.copy_3d(source, target, extent),
                1 => stream.copy_3d_from_host(from.of(&host[from.start..]), target, extent),
                2 => stream.copy_3d_to_host(source, to.of(&mut got[to.start..]), extent),
                3 => stream
                    .capture(|| stream.copy_3d(source, target, extent))
                    .and_then(|(graph, ())| graph.launch()),
                _ => stream.fill_3d(target, extent, value),
            }
            .unwrap_or_else(|error| {
                panic!("way {way}, {extent:?} from {from:?} to {to:?}: {error}")
            });
            for (&read, &written) in read.iter().zip(&written) {
                wanted[written] = if way < 4 { host[read] } else { value };
            }
            if way != 2 {
                got = destination.to_vec().unwrap();
            }
            assert_eq!(got, wanted, "way {way}, {extent:?} from {from:?} to {to:?}");
        }
    });
}

#[test]
#[ignore = "needs 2 GPUs: run `cargo xtask test`"]
fn boxes_go_between_gpus_and_nowhere_else() {
    in_own_process(|| {
        let gpus = [0, 1].map(|ordinal| Device::new(ordinal).unwrap());
        for gpu in gpus {
            gpu.set_cache_limit(Some(0)).unwrap();
        }
        let (streams, mut rng) = (
            gpus.map(|gpu| gpu.create_stream().unwrap()),
            Rng::with_seed(4),
        );
        // HIP 6.0 has no growable buffers.
        for round in 0..if hip_is_at_least(6, 1) { 128 } else { 96 } {
            let [here, first, second] =
                [1, 2, 4].map(|bit| &streams[usize::from(round & bit != 0)]);
            let [is_captured, is_to_plain] = [8, 16].map(|bit| round & bit != 0);
            let extent = [rng.usize(1..4), rng.usize(1..6), rng.usize(1..9)];
            let places = [(); 2].map(|()| Place::random(&mut rng, extent));
            let [plain_len, len] = places.map(|place| place.indices(extent).pop().unwrap() + 1);
            let mut plain = first.alloc::<u16>(plain_len).unwrap();
            let (mut cached, mut pooled, mut pinned, mut growable);
            let other: SliceMut<'_, u16> = match round / 32 {
                0 => {
                    cached = second.alloc(len).unwrap();
                    (&mut cached).into()
                }
                1 => {
                    pooled = second.alloc_pooled(len).unwrap();
                    (&mut pooled).into()
                }
                2 => {
                    pinned = PinnedBuffer::zeros(len).unwrap();
                    (&mut pinned).into()
                }
                _ => {
                    growable = second.alloc_growable(len).unwrap();
                    growable.resize(len).unwrap();
                    (&mut growable).into()
                }
            };
            let mut ends = [
                (first, places[0], (&mut plain).into()),
                (second, places[1], other),
            ];
            ends.rotate_left(is_to_plain.into());
            let [(reader, from, mut source), (writer, to, mut destination)] = ends;
            let host = Vec::from_iter(0..source.len() as u16);
            let mut wanted = vec![0xeeee; destination.len()];
            reader.copy_from_host(&host, source.reborrow()).unwrap();
            writer
                .copy_from_host(&wanted, destination.reborrow())
                .unwrap();
            let mut copy = || {
                let target = to.of(destination.reborrow().slice_mut(to.start..)?);
                here.copy_3d_peer(
                    from.of(source.as_slice().slice(from.start..)?),
                    target,
                    extent,
                )
            };
            let what = format!("round {round}, {extent:?} from {from:?} to {to:?}");
            match is_captured {
                true => here.capture(copy).and_then(|(graph, ())| graph.launch()),
                false => copy(),
            }
            .expect(&what);
            for (read, written) in from.indices(extent).into_iter().zip(to.indices(extent)) {
                wanted[written] = host[read];
            }
            assert_eq!(
                writer.download(destination.as_slice()).expect(&what),
                wanted,
                "{what}"
            );
        }
        let [source, mut target] = streams.each_ref().map(|it| it.zeros::<u8>(6).unwrap());
        let mut copy = |extent| {
            streams[0].copy_2d_peer(
                Pitched::new(&source, 3),
                Pitched::new(&mut target, 4),
                extent,
            )
        };
        copy([0, 9]).unwrap();
        assert_refused(copy([2, 3]), ErrorKind::InvalidArgument, "leave 6 elements");
    });
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn rectangles_are_copied_filled_or_refused() {
    let stream = stream();
    let (mut grid, mut tile) = (
        stream.zeros::<u32>(12).unwrap(),
        stream.zeros::<u32>(4).unwrap(),
    );
    stream
        .copy_2d_from_host(
            Pitched::new(&counting(9), 3),
            Pitched::new(&mut grid, 4),
            [3, 3],
        )
        .unwrap();
    stream
        .fill_2d(Pitched::new(&mut grid, 4), [2, 1], u32::MAX)
        .unwrap();
    stream
        .copy_2d(
            Pitched::new(grid.slice(4..).unwrap(), 4),
            Pitched::new(&mut tile, 2),
            [2, 2],
        )
        .unwrap();
    let mut host = [9; 5];
    stream
        .copy_2d_to_host(Pitched::new(&tile, 2), Pitched::new(&mut host, 3), [2, 2])
        .unwrap();
    assert_eq!(host, [u32::MAX, 4, 9, 6, 7]);

    let mut copy =
        |extent| stream.copy_2d(Pitched::new(&grid, 4), Pitched::new(&mut tile, 2), extent);
    copy([0, usize::MAX]).unwrap();
    assert_refused(
        copy([3, 2]),
        ErrorKind::InvalidArgument,
        "3x2, with a pitch of 2, leave 4 elements",
    );
    assert_refused(
        copy([1, 3]),
        ErrorKind::InvalidArgument,
        "rows of 3 elements cannot be 2 apart",
    );
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_box_may_start_anywhere_in_pinned_memory() -> hip::Result<()> {
    let (stream, mut rng) = (stream(), Rng::with_seed(4));
    let values = counting(400);
    let (pinned, on_device) = (PinnedBuffer::from_slice(&values)?, stream.upload(&values)?);
    for round in 0..30 {
        let extent = [rng.usize(1..3), rng.usize(1..6), rng.usize(1..9)];
        let [from, to] = [(); 2].map(|()| Place::random(&mut rng, extent));
        let [near, far] = [pinned.slice(from.start..)?, on_device.slice(from.start..)?];
        let (mut target, mut other) = (PinnedBuffer::zeros(400)?, stream.zeros(400)?);
        let way = round % 6;
        let mut copy =
            |source| stream.copy_3d(source, to.of(target.slice_mut(to.start..)?), extent);
        match way {
            0 => copy(from.of(near))?,
            1 => copy(from.of(far))?,
            2 => stream.capture(|| copy(from.of(near)))?.0.launch()?,
            3 => stream.capture(|| copy(from.of(far)))?.0.launch()?,
            4 => stream.copy_3d_to_host(
                from.of(near),
                to.of(&mut target.write()?[to.start..]),
                extent,
            )?,
            _ => {
                let (source, destination) = (pinned.read()?, other.slice_mut(to.start..)?);
                stream.copy_3d_from_host(
                    from.of(&source[from.start..]),
                    to.of(destination),
                    extent,
                )?;
                stream.copy(&other, &mut target)?;
            }
        }
        let mut wanted = [0; 400];
        for (read, written) in from.indices(extent).into_iter().zip(to.indices(extent)) {
            wanted[written] = values[read];
        }
        assert_eq!(
            *target.read()?,
            wanted,
            "way {way}, {extent:?} from {from:?} to {to:?}"
        );
    }
    Ok(())
}
