//! The host's cost of a call of hipBLASLt, MIOpen, rocSPARSE and RCCL, beside `libraries.cpp`.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use hip::sys::Library;
use hip::{Device, Stream};
use hipblaslt::BlasLt;
use miopen::{AsTensor, AsTensorMut, Convolution, Dnn, Pass, Shape};
use rccl::{Collectives, Config, Reduction};
use rocblas::{View, ViewMut};
use rocsparse::{Csr, Sparse};

use crate::foreign::{Foreign, compile};
use crate::ours::Ours;
use crate::report::{note, row};
use crate::stepping;
use crate::timing::{Contender, compare, show_allocations};

// As in `libraries.cpp`.
const SIDE: usize = 32;
const CHANNELS: u16 = 2;

struct Race<'a> {
    c: Foreign,
    streams: &'a [Stream],
}

impl<'a> Race<'a> {
    fn new(ours: &Ours, streams: &'a [Stream]) -> Result<Self> {
        use Library::{Hip, Hipblaslt, Miopen, Rccl, Rocsparse};
        let libraries = [Hip, Hipblaslt, Miopen, Rccl, Rocsparse];
        let options = ["-xc++", "-shared", "-fPIC"];
        let built = compile(include_str!("libraries.cpp"), &libraries, &options)?;
        let c = Foreign::open(&built, ours)?;
        Ok(Self { c, streams })
    }

    fn run(&self, title: &str, name: &str, mut once: impl FnMut() -> Result<()>) -> Result<()> {
        let (theirs, settle) = (self.c.work(name)?, self.c.settle()?);
        let work = &mut |times| (0..times).for_each(|_| once().unwrap());
        let comparison = compare([
            Contender {
                work,
                settle: &|| self.streams.iter().for_each(|it| it.synchronize().unwrap()),
            },
            Contender {
                work: &mut |times| theirs(times),
                settle: &|| settle(),
            },
        ]);
        let verdict = comparison.at_most(1.05, 1.05);
        row(title, &comparison.to_string(), "at most 1.05x C", verdict);
        show_allocations(&mut *work);
        if stepping::IS_POSSIBLE {
            let mut inside = BTreeMap::<String, usize>::new();
            for (name, count) in stepping::instructions_and_calls_in(&mut || work(1)).1 {
                *inside.entry(name).or_default() += count;
            }
            inside.retain(|_, count| *count >= 200);
            note(
                "  its instructions in other libraries",
                &format!("{inside:?}"),
            );
        }
        Ok(())
    }
}

pub(crate) fn beside_c() -> Result<()> {
    let ours = Ours::new()?;
    let stream = &ours.stream;
    let race = Race::new(&ours, std::slice::from_ref(stream))?;
    race.c.work("set_up_libraries")?(0);
    let (x, mut y) = (stream.alloc::<f32>(1024)?, stream.alloc::<f32>(1024)?);

    let lt = BlasLt::new(stream)?;
    race.run("hipBLASLt product", "matmul", || {
        let (a, d) = (x.column_major(SIDE, SIDE)?, y.column_major_mut(SIDE, SIDE)?);
        Ok(lt.matmul(a, a, d).run()?)
    })?;

    let (image, filter) = (Shape::nchw(1, 4, 8, 8)?, Shape::nchw(4, 4, 3, 3)?);
    let plan = Dnn::new(stream)?.plan(Convolution::<2>::new(), image, filter)?;
    let map = plan.output_shape();
    let (input, weights) = (
        stream.alloc::<f32>(image.len())?,
        stream.alloc(filter.len())?,
    );
    let mut output = stream.alloc(map.len())?;
    let mut convolve = || {
        let (x, w) = (input.tensor(image)?, weights.tensor(filter)?);
        Ok(plan.forward(x, w, output.tensor_mut(map)?)?)
    };
    convolve()?;
    let chosen = plan.selected(Pass::Forward).context("none has run")?;
    race.c.work("choose_convolution")?(chosen.id as usize);
    race.run("convolution", "convolve", convolve)?;

    let diagonal = (0..SIDE).map(|index| (index, index, 1.0f32));
    let (sparse, a) = (
        Sparse::new(stream)?,
        Csr::from_triplets(stream, [SIDE; 2], diagonal)?,
    );
    let (x, mut y) = (stream.alloc::<f32>(SIDE)?, stream.alloc::<f32>(SIDE)?);
    race.run("sparse product", "spmv", || {
        Ok(sparse.spmv(1.0, &a, &x, 0.0, &mut y)?)
    })?;
    let plan = sparse.plan_spmv(&a)?;
    race.run("the same with a plan", "planned_spmv", || {
        Ok(plan.spmv(1.0, &a, &x, 0.0, &mut y)?)
    })
}

pub(crate) fn all_reduce_beside_c() -> Result<()> {
    let ours = Ours::new()?;
    let streams = [ours.stream.clone(), Device::new(1)?.create_stream()?];
    let ranks = Config::new().channels(1..=CHANNELS).connect_all(&streams)?;
    let race = Race::new(&ours, &streams)?;
    race.c.work("connect_ranks")?(CHANNELS.into());
    let mut shares = [streams[0].alloc::<f32>(256)?, streams[1].alloc(256)?];
    race.run(
        "all-reduce of two ranks in one process",
        "all_reduce",
        || {
            Ok(rccl::group(|group| {
                (ranks.iter().zip(&mut shares)).try_for_each(|(rank, share)| {
                    group.on(rank).all_reduce_in_place(share, Reduction::Sum)
                })
            })?)
        },
    )
}
