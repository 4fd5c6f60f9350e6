//! A default convolution against a C program that searches as widely as MIOpen can, on ResNet's
//! layers scaled down. The two run in processes of their own, and share only what is said below.

use std::collections::BTreeSet;
use std::ffi::c_void;
use std::path::Path;
use std::ptr::{from_ref, null_mut};
use std::{env, fs};

use hip::Buffer;
use miopen::sys::{self, miopenStatus_t};
use miopen::{AsTensor, AsTensorMut, Convolution, Dnn, Layout, Pass, Shape, f16};
use testing::simulator::{instruction_count, profile_of};

use crate::support::{LAYOUTS, Number, shape};

const ROLE: &str = "MIOPEN_TEST_ROLE";
const REPORT: &str = "MIOPEN_TEST_REPORT";

#[derive(Clone, Copy, Debug)]
struct Layer {
    channels: usize,
    side: usize,
    filters: usize,
    window: usize,
    stride: usize,
}

const STEM: Layer = Layer {
    channels: 3,
    side: 32,
    filters: 16,
    window: 7,
    stride: 2,
};
const BLOCK: Layer = Layer {
    channels: 32,
    side: 14,
    filters: 32,
    window: 3,
    stride: 1,
};
const BOTTLENECK: Layer = Layer {
    channels: 64,
    side: 14,
    filters: 32,
    window: 1,
    stride: 1,
};

/// The layer, the pass, and whether it is in `f16`.
const CASES: [(Layer, Pass, bool); 6] = [
    (STEM, Pass::Forward, true),
    (BLOCK, Pass::Forward, true),
    (BOTTLENECK, Pass::Forward, true),
    (BLOCK, Pass::Forward, false),
    (BLOCK, Pass::BackwardData, false),
    (BLOCK, Pass::BackwardWeights, false),
];

/// The kernels of a program's first call and of a later one, and the instructions of the latter.
#[derive(Debug)]
struct Outcome {
    first: BTreeSet<String>,
    later: BTreeSet<String>,
    instructions: u64,
}

impl Outcome {
    fn of(dnn: &Dnn, mut call: impl FnMut()) -> Self {
        let mut kernels = || {
            dnn.stream().synchronize().unwrap();
            let profile = profile_of(|| {
                call();
                dnn.stream().synchronize().unwrap();
            });
            profile.into_keys().collect()
        };
        let (first, before) = (kernels(), instruction_count());
        let later = kernels();
        Self {
            first,
            later,
            instructions: instruction_count() - before,
        }
    }

    fn write(&self) -> String {
        let list = |names: &BTreeSet<String>| Vec::from_iter(names.clone()).join(";");
        format!(
            "{}\t{}\t{}\n",
            list(&self.first),
            list(&self.later),
            self.instructions
        )
    }

    fn read(line: &str) -> Self {
        let fields = Vec::from_iter(line.split('\t'));
        let [first, later] = [0, 1].map(|at| fields[at].split(';').map(String::from).collect());
        Self {
            first,
            later,
            instructions: fields[2].parse().unwrap(),
        }
    }
}

/// Calls a C function, which must succeed.
macro_rules! c {
    ($function:ident($($argument:expr),* $(,)?)) => {
        assert_eq!(sys::$function($($argument),*).unwrap(), miopenStatus_t::miopenStatusSuccess)
    };
}

impl Layer {
    fn plan(self, layout: Layout) -> (Convolution<2>, [Shape; 3]) {
        let layer = Convolution::new()
            .padding([self.window / 2; 2])
            .stride([self.stride; 2]);
        let x = shape(&[1, self.channels, self.side, self.side], layout);
        let w = shape(
            &[self.filters, self.channels, self.window, self.window],
            layout,
        );
        (layer, [x, w, layer.output_shape(x, w).unwrap()])
    }

    fn by_default<T: Number>(self, dnn: &Dnn, pass: Pass, layout: Layout) -> Outcome {
        let (layer, shapes @ [from, filter, to]) = self.plan(layout);
        let [mut x, mut w, mut y] =
            shapes.map(|shape| dnn.stream().zeros::<T>(shape.len()).unwrap());
        let plan = dnn.plan(layer, from, filter).unwrap();
        let mut call = || match pass {
            Pass::Forward => plan.forward(x.tensor(from)?, w.tensor(filter)?, y.tensor_mut(to)?),
            Pass::BackwardData => {
                plan.backward_data(y.tensor(to)?, w.tensor(filter)?, x.tensor_mut(from)?)
            }
            _ => plan.backward_weights(y.tensor(to)?, x.tensor(from)?, w.tensor_mut(filter)?),
        };
        Outcome::of(dnn, || call().unwrap())
    }

    /// Finds in the normal mode with all the workspace that MIOpen asks for, and runs the winner.
    /// With padding it passes over the implicit GEMMs, which can then be wrong in Debian's build.
    fn in_c(self, dnn: &Dnn, pass: Pass, layout: Layout, is_half: bool) -> Outcome {
        use sys::{miopenDataType_t as Type, miopenTensorLayout_t as Order};
        let shapes = self.plan(layout).1;
        let element = if is_half {
            Type::miopenHalf
        } else {
            Type::miopenFloat
        };
        let order = match layout {
            Layout::ChannelsFirst => Order::miopenTensorNCHW,
            _ => Order::miopenTensorNHWC,
        };
        let buffers: [Buffer<f32>; 3] = shapes.map(|it| dnn.stream().zeros(it.len()).unwrap());
        let [x, w, y] = buffers.each_ref().map(|it| it.as_raw().cast::<c_void>());
        let [one, zero] = [&1.0f32, &0.0].map(|it| from_ref(it).cast::<c_void>());
        let handle = dnn.with_raw(|handle, _| Ok(handle)).unwrap();
        let (pad, stride) = (self.window as i32 / 2, self.stride as i32);
        // SAFETY: only this thread uses the handle and its stream, the descriptors are never freed,
        // and each buffer has at least the bytes of its descriptor.
        unsafe {
            let [from, filter, to] = shapes.map(|shape| {
                let (mut raw, sizes) = (
                    null_mut(),
                    Vec::from_iter(shape.sizes().iter().map(|&it| it as i32)),
                );
                c!(miopenCreateTensorDescriptor(&raw mut raw));
                c!(miopenSetNdTensorDescriptorWithLayout(
                    raw,
                    element,
                    order,
                    sizes.as_ptr(),
                    4
                ));
                raw
            });
            let (mut layer, mode) = (null_mut(), sys::miopenConvolutionMode_t::miopenConvolution);
            c!(miopenCreateConvolutionDescriptor(&raw mut layer));
            c!(miopenInitConvolutionDescriptor(
                layer, mode, pad, pad, stride, stride, 1, 1
            ));
            let normal = sys::miopenConvolutionFindMode_t::miopenConvolutionFindModeNormal;
            c!(miopenSetConvolutionFindMode(layer, normal));
            // It has the same number in each pass.
            let implicit = sys::miopenConvFwdAlgorithm_t::miopenConvolutionFwdAlgoImplicitGEMM;
            macro_rules! tuned {
                ($size:ident($($sized:expr),*), $find:ident, $run:ident, $field:ident, [$($inputs:expr),*], [$($output:expr),*]) => {{
                    let (mut bytes, mut count) = (0, 0);
                    let mut found = [sys::miopenConvAlgoPerf_t::default(); 2];
                    c!($size(handle, $($sized),*, &raw mut bytes));
                    let room = dnn.stream().alloc::<u8>(bytes).unwrap();
                    let work = if bytes == 0 { null_mut() } else { room.as_raw().cast() };
                    Outcome::of(dnn, || {
                        if count == 0 {
                            c!($find(handle, $($inputs),*, layer, $($output),*, 2, &raw mut count, found.as_mut_ptr(), work, bytes, false));
                        }
                        let is_doubtful = pad > 0 && found[0].__bindgen_anon_1.fwd_algo == implicit;
                        let best = found[usize::from(is_doubtful)].__bindgen_anon_1.$field;
                        c!($run(handle, one, $($inputs),*, layer, best, zero, $($output),*, work, bytes));
                    })
                }};
            }
            match pass {
                Pass::Forward => tuned!(
                    miopenConvolutionForwardGetWorkSpaceSize(filter, from, layer, to),
                    miopenFindConvolutionForwardAlgorithm,
                    miopenConvolutionForward,
                    fwd_algo,
                    [from, x, filter, w],
                    [to, y]
                ),
                Pass::BackwardData => tuned!(
                    miopenConvolutionBackwardDataGetWorkSpaceSize(to, filter, layer, from),
                    miopenFindConvolutionBackwardDataAlgorithm,
                    miopenConvolutionBackwardData,
                    bwd_data_algo,
                    [to, y, filter, w],
                    [from, x]
                ),
                _ => tuned!(
                    miopenConvolutionBackwardWeightsGetWorkSpaceSize(to, from, layer, filter),
                    miopenFindConvolutionBackwardWeightsAlgorithm,
                    miopenConvolutionBackwardWeights,
                    bwd_weights_algo,
                    [to, y, from, x],
                    [filter, w]
                ),
            }
        }
    }
}

fn rows() -> impl Iterator<Item = (Layer, Pass, bool, Layout)> {
    let with = |layout| CASES.map(|(layer, pass, is_half)| (layer, pass, is_half, layout));
    LAYOUTS.into_iter().flat_map(with)
}

fn play(role: &str) {
    let dnn = crate::support::dnn();
    let outcomes = rows().map(|(layer, pass, is_half, layout)| match (role, is_half) {
        ("C", _) => layer.in_c(&dnn, pass, layout, is_half),
        (_, true) => layer.by_default::<f16>(&dnn, pass, layout),
        (_, false) => layer.by_default::<f32>(&dnn, pass, layout),
    });
    let report = String::from_iter(outcomes.map(|outcome| outcome.write()));
    fs::write(env::var_os(REPORT).unwrap(), report).unwrap();
}

fn run(role: &str, databases: &Path) -> Vec<Outcome> {
    let (mut command, report) = (testing::rerun(), databases.join("report"));
    command
        .env(ROLE, role)
        .env(REPORT, &report)
        .env("MIOPEN_USER_DB_PATH", databases);
    testing::assert_passes(command.env_remove("MIOPEN_FIND_MODE"));
    fs::read_to_string(report)
        .unwrap()
        .lines()
        .map(Outcome::read)
        .collect()
}

mod full {
    use super::*;

    /// Two searches may time near rivals differently. So this shows that ours tries all that C's
    /// does, and that from the same timings it makes the same choice or a cheaper one.
    #[test]
    #[ignore = "needs the simulator: run `cargo xtask test --full`"]
    fn simulated_defaults_do_as_well_as_a_tuned_c_program() {
        if let Ok(role) = env::var(ROLE) {
            return play(&role);
        }
        let [our_folder, their_folder] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let [fresh, again] = [(); 2].map(|()| run("ours", our_folder.path()));
        let (c, alike) = (
            run("C", their_folder.path()),
            run("ours", their_folder.path()),
        );
        for (at, row) in rows().enumerate() {
            let [ours, theirs, shared] = [&fresh, &c, &alike].map(|it| it[at].instructions);
            eprintln!("{row:?}: ours {ours}, C {theirs}, ours from C's timings {shared}");
        }
        for (at, row) in rows().enumerate() {
            let [fresh, again, c, alike] = [&fresh, &again, &c, &alike].map(|it| &it[at]);
            assert!(
                fresh.first.is_superset(&c.first),
                "{row:?}: {fresh:?} {c:?}"
            );
            // A later process finds the winner on disk, and runs nothing else.
            assert_eq!([&again.first, &again.later], [&fresh.later; 2], "{row:?}");
            let is_as_good = alike.later == c.later || alike.instructions < c.instructions;
            assert!(is_as_good, "{row:?}: {alike:?} {c:?}");
        }
    }
}
