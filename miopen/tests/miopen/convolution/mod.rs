mod choice;
mod fused;

use miopen::Layout::{ChannelsFirst, ChannelsLast};
use miopen::{Convolution, Dnn, ErrorKind, Layout, Method, Pass, Plan, Search, bf16, f16};

use crate::support::{Data, Number, assert_refused, dnn, offset, positions, shape};

const PASSES: [Pass; 3] = [Pass::Forward, Pass::BackwardData, Pass::BackwardWeights];

struct Case<const D: usize> {
    x: &'static [usize],
    w: &'static [usize],
    padding: [usize; D],
    stride: [usize; D],
    dilation: [usize; D],
}

const PLAIN: Case<2> = Case {
    x: &[2, 4, 6, 5],
    w: &[8, 4, 3, 3],
    padding: [1, 1],
    stride: [1, 1],
    dilation: [1, 1],
};
const GROUPED: Case<2> = Case {
    x: &[2, 4, 7, 8],
    w: &[6, 2, 3, 2],
    padding: [1, 0],
    stride: [2, 1],
    dilation: [1, 3],
};
/// Large enough for its first use to search.
const SEARCHED: Case<2> = Case {
    x: &[1, 32, 6, 6],
    w: &[32, 32, 3, 3],
    ..PLAIN
};

struct Trial<T: Number> {
    dnn: Dnn,
    plan: Plan<T>,
    x: Data<T>,
    w: Data<T>,
    dy: Data<T>,
    /// The places in `x`, `w` and `y` of each product.
    terms: Vec<[usize; 3]>,
}

impl<const D: usize> Case<D> {
    fn layer(&self) -> Convolution<D> {
        let layer = Convolution::new().groups(self.x[1] / self.w[1]);
        layer
            .padding(self.padding)
            .stride(self.stride)
            .dilation(self.dilation)
    }

    fn trial<T: Number>(&self, dnn: &Dnn, layout: Layout) -> Trial<T> {
        let (x, w) = (shape(self.x, layout), shape(self.w, layout));
        let plan = dnn.plan(self.layer(), x, w).unwrap();
        let (y, taps) = (plan.output_shape(), positions(&self.w[1..]));
        let filters_in_group = self.w[0] / (self.x[1] / self.w[1]);
        let mut terms = Vec::new();
        for (in_y, at) in positions(y.sizes()).into_iter().enumerate() {
            for (in_filter, tap) in taps.iter().enumerate() {
                let mut source = vec![at[0], at[1] / filters_in_group * self.w[1] + tap[0]];
                source.extend((0..D).map(|axis| {
                    let padded =
                        at[axis + 2] * self.stride[axis] + tap[axis + 1] * self.dilation[axis];
                    padded.wrapping_sub(self.padding[axis])
                }));
                if source.iter().zip(self.x).all(|(at, size)| at < size) {
                    terms.push([
                        offset(self.x, &source),
                        at[1] * taps.len() + in_filter,
                        in_y,
                    ]);
                }
            }
        }
        let (x, w, dy) = (
            Data::random(dnn, x, 1),
            Data::random(dnn, w, 2),
            Data::random(dnn, y, 3),
        );
        Trial {
            dnn: dnn.clone(),
            plan,
            x,
            w,
            dy,
            terms,
        }
    }
}

impl<T: Number> Trial<T> {
    /// A pass's inputs and output, as indices into `[x, w, y]`.
    fn roles(pass: Pass) -> [usize; 3] {
        match pass {
            Pass::Forward => [0, 1, 2],
            Pass::BackwardData => [2, 1, 0],
            _ => [2, 0, 1],
        }
    }

    fn check_with(&self, pass: Pass, queue: impl FnOnce(&mut dyn FnMut() -> miopen::Result<()>)) {
        let [a, b, like] = Self::roles(pass).map(|role| [&self.x, &self.w, &self.dy][role]);
        let mut output = Data::output(&self.dnn, like.shape);
        queue(&mut || match pass {
            Pass::Forward => self.plan.forward(a.view(), b.view(), output.view_mut()),
            Pass::BackwardData => self
                .plan
                .backward_data(a.view(), b.view(), output.view_mut()),
            _ => self
                .plan
                .backward_weights(a.view(), b.view(), output.view_mut()),
        });
        output.assert_is(&self.wanted(pass), (pass, self.plan.selected(pass)));
    }

    fn wanted(&self, pass: Pass) -> Vec<f64> {
        let roles = Self::roles(pass);
        let [a, b, like] = roles.map(|role| [&self.x, &self.w, &self.dy][role]);
        let mut wanted = vec![0.0; like.shape.len()];
        for term in &self.terms {
            wanted[term[roles[2]]] += a.host[term[roles[0]]] * b.host[term[roles[1]]];
        }
        wanted
    }

    fn check(&self, pass: Pass) {
        self.check_with(pass, |run| run().unwrap());
    }

    fn check_all(&self) {
        PASSES.into_iter().for_each(|pass| self.check(pass));
    }

    fn check_each(&mut self, pass: Pass) {
        for algorithm in self.plan.algorithms(pass).unwrap() {
            self.plan.select(pass, algorithm.id).unwrap();
            self.check(pass);
        }
    }

    fn check_search(&mut self, pass: Pass, search: Search) {
        let found = self.plan.search(pass, search).unwrap();
        assert!(found.is_sorted_by_key(|algorithm| algorithm.time.unwrap()));
        assert_eq!(self.plan.selected(pass).unwrap().id, found[0].id);
        for algorithm in [found, self.plan.algorithms(pass).unwrap()].concat() {
            self.plan.select(pass, algorithm.id).unwrap();
            assert_eq!(self.plan.selected(pass).unwrap().id, algorithm.id);
            self.check(pass);
        }
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn groups_strides_and_dilation() {
    GROUPED.trial::<f32>(&dnn(), ChannelsFirst).check_all();
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn half_precision_with_channels_last() {
    PLAIN
        .trial::<f16>(&dnn(), ChannelsLast)
        .check(Pass::Forward);
    PLAIN
        .trial::<bf16>(&dnn(), ChannelsLast)
        .check(Pass::Forward);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_search_selects_the_fastest_and_each_that_it_lists_is_right() {
    GROUPED
        .trial::<f32>(&dnn(), ChannelsFirst)
        .check_search(Pass::Forward, Search::Quick);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn each_pass_can_be_captured_on_its_first_use_but_a_search_cannot() {
    let dnn = dnn();
    let mut trial = GROUPED.trial::<f32>(&dnn, ChannelsFirst);
    for pass in PASSES {
        trial.check_with(pass, |run| {
            dnn.stream().capture(run).unwrap().0.launch().unwrap()
        });
    }
    let search = dnn
        .stream()
        .capture(|| trial.plan.search(Pass::Forward, Search::Quick));
    assert_eq!(search.unwrap_err().kind(), ErrorKind::InvalidState);
    trial.check_all();
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_plan_refuses_other_shapes_and_algorithms() {
    let dnn = dnn();
    let Trial {
        mut plan,
        mut x,
        w,
        mut dy,
        ..
    } = GROUPED.trial::<f32>(&dnn, ChannelsFirst);
    assert_refused(
        plan.forward(w.view(), x.view(), dy.view_mut()),
        "x is 6x2x3x2, where 2x4x7x8 is needed",
    );
    assert_refused(
        plan.backward_weights(dy.view(), w.view(), x.view_mut()),
        "x is 6x2x3x2",
    );
    assert_refused(plan.select(Pass::Forward, 1 << 40), "not among");
    assert_eq!(plan.selected(Pass::Forward), None);

    let frugal = GROUPED.layer().workspace_limit(0).deterministic(true);
    let frugal = dnn.plan::<f32, 2>(frugal, x.shape, w.shape).unwrap();
    let algorithms = frugal.algorithms(Pass::Forward).unwrap();
    assert!(
        algorithms
            .iter()
            .all(|algorithm| algorithm.workspace_bytes == 0)
    );
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn an_empty_batch_has_a_gradient_of_zero() {
    let mut trial = Case {
        x: &[0, 4, 6, 5],
        ..PLAIN
    }
    .trial::<f32>(&dnn(), ChannelsFirst);
    assert_eq!(trial.plan.search(Pass::Forward, Search::Quick).unwrap(), []);
    trial.check_all();
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn without_the_kernels_of_rocblas_other_algorithms_are_used_and_timed() {
    let empty = tempfile::tempdir().unwrap();
    let variables = [("ROCBLAS_TENSILE_LIBPATH", empty.path().to_str().unwrap())];
    testing::in_own_process_with(&variables, || {
        let mut trial = GROUPED.trial::<f32>(&dnn(), ChannelsFirst);
        trial.check_all();
        for pass in PASSES {
            let listed = trial.plan.algorithms(pass).unwrap();
            assert!(listed.iter().all(|it| it.method != Method::Gemm));
            // The reference solver, which a pass gets if nothing else is left.
            assert!(listed.iter().any(|it| it.id == 85 + pass as u64));
            trial.check_search(pass, Search::Quick);
        }
    });
}

/// Each image but the first adds too little to change a sum in the tensors' own type.
fn check_many_images<T: Number>(dnn: &Dnn) {
    let case = Case {
        x: &[64, 4, 1, 1],
        w: &[8, 4, 1, 1],
        padding: [0; 2],
        ..PLAIN
    };
    let mut trial = case.trial::<T>(dnn, ChannelsFirst);
    let x = (0..256).map(|at| if at < 4 { 1.0 } else { T::TOLERANCE / 16.0 });
    trial.x = Data::new(dnn, trial.x.shape, x.collect());
    trial.dy = Data::new(dnn, trial.dy.shape, vec![1.0; 512]);
    trial.check_each(Pass::BackwardWeights);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_filter_gets_the_gradient_of_every_image() {
    check_many_images::<bf16>(&dnn());
    check_many_images::<f16>(&dnn());
}

mod full {
    use super::*;
    use crate::support::LAYOUTS;

    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test --full`"]
    fn every_type_and_layout() {
        let dnn = dnn();
        for layout in LAYOUTS {
            for case in [PLAIN, GROUPED] {
                case.trial::<f32>(&dnn, layout).check_all();
                case.trial::<f16>(&dnn, layout).check_all();
                case.trial::<bf16>(&dnn, layout).check_all();
            }
        }
    }

    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test --full`"]
    fn depthwise_and_one_and_three_axes() {
        let dnn = dnn();
        let line = Case {
            x: &[2, 3, 11],
            w: &[4, 3, 3],
            padding: [2],
            stride: [2],
            dilation: [2],
        };
        let volume = Case {
            x: &[2, 2, 4, 5, 3],
            w: &[3, 2, 2, 3, 1],
            padding: [1, 0, 0],
            stride: [1, 2, 1],
            dilation: [1; 3],
        };
        for layout in LAYOUTS {
            Case {
                w: &[4, 1, 3, 3],
                ..PLAIN
            }
            .trial::<f32>(&dnn, layout)
            .check_all();
            line.trial::<f32>(&dnn, layout).check_all();
            volume.trial::<f32>(&dnn, layout).check_all();
        }
    }

    /// With one input very small and the other very large, and with a NaN or an infinity.
    fn check_hard_values<T: Number>(dnn: &Dnn, case: &Case<2>) {
        let mut trial = case.trial::<T>(dnn, ChannelsFirst);
        let [least, most] = T::EXPONENTS;
        let plain = [&trial.x, &trial.w, &trial.dy].map(|data| data.host.clone());
        for pass in PASSES {
            let [a, b, _] = Trial::<T>::roles(pass);
            let scaled = [least + 8, most - 8].map(|power| (2f64.powi(power), None));
            for (scale, special) in [
                &scaled[..],
                &[(1.0, Some(f64::NAN)), (1.0, Some(f64::INFINITY))],
            ]
            .concat()
            {
                let data = [&mut trial.x, &mut trial.w, &mut trial.dy];
                for (role, factor) in [(a, scale), (b, scale.recip())] {
                    let mut host = Vec::from_iter(plain[role].iter().map(|x| x * factor));
                    if let Some(special) = special.filter(|_| role == a) {
                        // Inside the image, where it meets no padding.
                        let sizes = data[role].shape.sizes().to_vec();
                        host[offset(&sizes, &[0, 1, sizes[2] / 2, sizes[3] / 2])] = special;
                    }
                    *data[role] = Data::new(dnn, data[role].shape, host);
                }
                trial.check_each(pass);
            }
        }
    }

    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test --full`"]
    fn hard_values_in_each_algorithm() {
        let dnn = dnn();
        check_hard_values::<f32>(&dnn, &GROUPED);
        check_hard_values::<f16>(&dnn, &PLAIN);
        check_hard_values::<bf16>(&dnn, &PLAIN);
    }

    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test --full`"]
    fn sizes_around_each_block() {
        let dnn = dnn();
        for (x, w) in [
            (&[1, 33, 1, 65], &[31, 33, 1, 1]),
            (&[1, 1, 1, 1025], &[2, 1, 1, 3]),
            (&[2, 257, 1, 2], &[3, 257, 1, 1]),
        ] {
            let case = Case {
                x,
                w,
                padding: [0; 2],
                ..PLAIN
            };
            for layout in LAYOUTS {
                let mut trial = case.trial::<f32>(&dnn, layout);
                PASSES.into_iter().for_each(|pass| trial.check_each(pass));
            }
        }
    }

    /// Debian's MIOpen lists assembly algorithms that it cannot compile, unless they are turned off.
    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test --full`"]
    fn a_search_goes_on_past_an_algorithm_that_fails() {
        let folder = tempfile::tempdir().unwrap();
        let variables = [
            ("MIOPEN_DEBUG_GCN_ASM_KERNELS", "1"),
            ("MIOPEN_USER_DB_PATH", folder.path().to_str().unwrap()),
        ];
        testing::in_own_process_with(&variables, || {
            let mut trial = PLAIN.trial::<f32>(&dnn(), ChannelsFirst);
            let found = trial.plan.search(Pass::Forward, Search::Quick).unwrap();
            assert_eq!(trial.plan.selected(Pass::Forward).unwrap().id, found[0].id);
            trial.check(Pass::Forward);
        });
    }

    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test --full`"]
    fn searches_of_each_pass() {
        let mut trial = Case {
            x: &[1, 4, 5, 5],
            ..PLAIN
        }
        .trial::<f32>(&dnn(), ChannelsFirst);
        for pass in PASSES {
            trial.check_search(pass, Search::Quick);
        }
        let mut trial = Case {
            x: &[1, 4, 5, 8],
            ..GROUPED
        }
        .trial::<f32>(&dnn(), ChannelsFirst);
        trial.check_search(Pass::Forward, Search::Exhaustive);
    }
}
