//! What a first use chooses, and algorithms that are saved.

mod full {
    use super::super::*;

    /// With databases that have seen no search.
    fn untuned(body: impl FnOnce()) {
        let folder = tempfile::tempdir().unwrap();
        let variables = [("MIOPEN_USER_DB_PATH", folder.path().to_str().unwrap())];
        testing::in_own_process_with(&variables, body);
    }

    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test --full`"]
    fn a_first_use_searches_and_all_that_it_could_choose_is_right() {
        untuned(|| {
            let dnn = dnn();
            for pass in PASSES {
                let mut trial = SEARCHED.trial::<f32>(&dnn, ChannelsFirst);
                trial.check(pass);
                assert!(trial.plan.selected(pass).unwrap().time.is_some());
                trial.check_each(pass);

                let mut trial = SEARCHED.trial::<f32>(&dnn, ChannelsLast);
                trial.check(pass);
                assert_ne!(trial.plan.selected(pass).unwrap().id, 85 + pass as u64);
                trial.check_each(pass);
            }
        });
    }

    /// The solver that it tunes is for older GPUs.
    #[test]
    #[ignore = "needs gfx90a, ROCm 7: run `cargo xtask test --full`"]
    fn only_a_retuning_search_passes_over_the_records() {
        let folder = tempfile::tempdir().unwrap();
        let variables = [
            ("MIOPEN_USER_DB_PATH", folder.path().to_str().unwrap()),
            (
                "MIOPEN_DEBUG_FIND_ONLY_SOLVER",
                "ConvHipImplicitGemmV4R4Fwd",
            ),
            ("MIOPEN_DEBUG_TUNING_ITERATIONS_MAX", "1"),
            ("MIOPEN_LOG_LEVEL", "5"),
        ];
        let log = testing::in_own_process_with(&variables, || {
            let case = Case {
                x: &[2, 32, 4, 4],
                w: &[32, 32, 1, 1],
                padding: [0; 2],
                ..PLAIN
            };
            let mut trial = case.trial::<f32>(&dnn(), ChannelsFirst);
            for search in [Search::Exhaustive, Search::Retune, Search::Exhaustive] {
                eprintln!("next search");
                trial.plan.search(Pass::Forward, search).unwrap();
                trial.check(Pass::Forward);
            }
        });
        if !testing::is_rerun() {
            let tunes = log
                .split("next search")
                .skip(1)
                .map(|it| it.contains("Search Start"));
            assert_eq!(Vec::from_iter(tunes), [true, true, false], "{log}");
        }
    }

    /// A search also finds the solvers that are compiled for each shape, which no estimate names.
    fn check_all_found<T: Number>(
        x: &'static [usize],
        w: &'static [usize],
        padding: usize,
        stride: usize,
    ) {
        untuned(|| {
            let (padding, stride) = ([padding; 2], [stride; 2]);
            let mut trial = Case {
                x,
                w,
                padding,
                stride,
                ..PLAIN
            }
            .trial::<T>(&dnn(), ChannelsFirst);
            for pass in PASSES {
                trial.check_search(pass, Search::Quick);
            }
        });
    }

    macro_rules! searches {
        ($($name:ident: $type:ty, $x:expr, $w:expr, $padding:expr, $stride:expr;)*) => {$(
            #[test]
            #[ignore = "needs a GPU: run `cargo xtask test --full`"]
            fn $name() {
                check_all_found::<$type>(&$x, &$w, $padding, $stride);
            }
        )*};
    }

    searches! {
        all_found_for_a_stem: f16, [2, 3, 17, 19], [8, 3, 7, 7], 3, 2;
        all_found_for_odd_sizes: f32, [3, 5, 7, 9], [7, 5, 3, 3], 1, 1;
        all_found_for_a_wide_filter: f32, [1, 3, 23, 23], [4, 3, 11, 11], 0, 4;
        all_found_for_a_pointwise_filter: f16, [2, 32, 7, 7], [32, 32, 1, 1], 0, 1;
        all_found_for_a_shortcut: f32, [2, 16, 8, 8], [32, 16, 1, 1], 0, 2;
        all_found_without_padding: bf16, [2, 16, 6, 6], [32, 16, 3, 3], 0, 1;
        all_found_for_a_depthwise_filter: f32, [2, 6, 9, 9], [6, 1, 5, 5], 2, 1;
    }

    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test --full`"]
    fn without_a_search_the_naive_solver_comes_last() {
        untuned(|| {
            let (dnn, pass) = (dnn(), Pass::Forward);
            for layout in [ChannelsFirst, ChannelsLast] {
                let mut trial = SEARCHED.trial::<f32>(&dnn, layout);
                let check_choice = |plan: &Plan<f32>| {
                    let chosen = plan.selected(pass).unwrap();
                    assert!(chosen.time.is_none() && chosen.id != 85, "{chosen:?}");
                };
                trial.check_with(pass, |run| {
                    dnn.stream().capture(run).unwrap().0.launch().unwrap()
                });
                check_choice(&trial.plan);
                let (x, w, layer) = (trial.x.shape, trial.w.shape, SEARCHED.layer());
                for layer in [layer.search_on_first_use(false), layer.deterministic(true)] {
                    trial.plan = dnn.plan(layer, x, w).unwrap();
                    trial.check(pass);
                    check_choice(&trial.plan);
                }
                trial.plan = dnn.plan(layer.workspace_limit(0), x, w).unwrap();
                trial.check(pass);
                let chosen = trial.plan.selected(pass).unwrap();
                assert!(chosen.workspace_bytes == 0 && !chosen.converts_layout);
            }
        });
    }

    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test --full`"]
    fn a_saved_algorithm_runs_in_another_handle_and_in_no_other_plan() {
        let pass = Pass::Forward;
        // With no workspace it is not `Gemm`, which has no kernels to save.
        for (layout, limit) in [
            (ChannelsFirst, 0),
            (ChannelsFirst, 1 << 30),
            (ChannelsLast, 1 << 30),
        ] {
            let first = dnn();
            let mut searched = SEARCHED.trial::<f32>(&first, layout);
            let (layer, x, w) = (SEARCHED.layer(), searched.x.shape, searched.w.shape);
            searched.plan = first.plan(layer.workspace_limit(limit), x, w).unwrap();
            let bytes = searched.plan.search_and_save(pass, Search::Quick).unwrap();
            let (dnn, best) = (dnn(), searched.plan.selected(pass).unwrap());
            drop((searched, first));

            let (mut trial, mut other) = (
                SEARCHED.trial::<f32>(&dnn, layout),
                PLAIN.trial::<f32>(&dnn, layout),
            );
            // SAFETY: the bytes are as they were saved.
            unsafe {
                assert_refused(other.plan.load(pass, &bytes), "x 1x32x6x6");
                assert_refused(
                    trial.plan.load(Pass::BackwardData, &bytes),
                    "Forward in float",
                );
                trial.plan.load(pass, &bytes).unwrap();
            }
            let loaded = trial.plan.selected(pass).unwrap();
            assert_eq!(
                (loaded.id, loaded.converts_layout),
                (best.id, best.converts_layout)
            );
            trial.check(pass);

            // The graph keeps the kernels.
            let (wanted, mut y) = (trial.wanted(pass), Data::output(&dnn, trial.dy.shape));
            let run = || {
                trial
                    .plan
                    .forward(trial.x.view(), trial.w.view(), y.view_mut())
            };
            let graph = dnn.stream().capture(run).unwrap().0;
            drop(trial);
            graph.launch().unwrap();
            y.assert_is(&wanted, loaded);
        }
    }
}
