use miopen::Layout::ChannelsFirst;
use miopen::Transcript;

use crate::support::{Data, assert_refused, dnn, shape};

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn losses_refuse_other_labels_and_shapes() {
    let dnn = dnn();
    let data = |sizes: &[usize]| Data::<f32>::output(&dnn, shape(sizes, ChannelsFirst));
    let (logits, mut loss) = (data(&[4, 1, 3]), data(&[1]));
    for (labels, steps, blank, words) in [
        (&[1, 3], 4, 0, "sample 0 has the label 3, with 3 classes"),
        (&[1, 0], 4, 0, "sample 0 has the label 0"),
        (&[1, 2], 5, 0, "sample 0 has 5 steps"),
        (&[1, 2], 4, 3, "the blank is 3"),
    ] {
        let transcripts = [Transcript::new(labels, steps)];
        assert_refused(
            dnn.ctc_loss(logits.view(), &transcripts, blank, &mut loss.buffer, None),
            words,
        );
    }
    assert_refused(
        dnn.ctc_loss(logits.view(), &[], 0, &mut loss.buffer, None),
        "transcripts has 0",
    );
    let outcome = dnn.soft_margin_loss(logits.view(), logits.view(), loss.view_mut());
    assert_refused(outcome, "losses is 1, where 4x1x3 is needed");
}

mod full {
    use miopen::{Dnn, bf16, f16};

    use super::*;
    use crate::support::{Number, assert_close, gradient, positions};

    const CLASSES: usize = 4;
    const BLANK: u32 = 2;

    /// By trying every path.
    fn ctc(logits: &[f64], samples: &[(&[u32], usize)]) -> Vec<f64> {
        let loss = |(sample, &(labels, steps)): (usize, &(&[u32], usize))| {
            let probability = |(step, &class): (usize, &usize)| {
                let row = &logits[(step * samples.len() + sample) * CLASSES..][..CLASSES];
                row[class].exp() / row.iter().map(|x| x.exp()).sum::<f64>()
            };
            let mut paths = positions(&vec![CLASSES; steps]);
            paths.retain(|path| {
                let runs = path.chunk_by(|a, b| a == b).map(|run| run[0] as u32);
                runs.filter(|&class| class != BLANK)
                    .eq(labels.iter().copied())
            });
            let of_path =
                |path: &Vec<usize>| path.iter().enumerate().map(probability).product::<f64>();
            -paths.iter().map(of_path).sum::<f64>().ln()
        };
        samples.iter().enumerate().map(loss).collect()
    }

    fn check_ctc<T: Number>(dnn: &Dnn) {
        let samples: [(&[u32], _); 6] = [
            (&[0, 3, 0], 5),
            (&[1, 1], 3),
            (&[], 2),
            (&[3], 1),
            (&[], 0),
            (&[1, 1], 2),
        ];
        let transcripts = samples.map(|(labels, steps)| Transcript::new(labels, steps));
        let logits = Data::<T>::random(dnn, shape(&[5, 6, CLASSES], ChannelsFirst), 1);
        let mut slopes = Data::output(dnn, logits.shape);
        for wanted_slopes in [None, Some(slopes.view_mut())] {
            let mut losses = dnn.stream().filled(6, f32::NAN).unwrap();
            let run = || {
                dnn.ctc_loss(
                    logits.view(),
                    &transcripts,
                    BLANK,
                    &mut losses,
                    wanted_slopes,
                )
            };
            dnn.stream().capture(run).unwrap().0.launch().unwrap();
            assert_close(
                &losses.to_vec().unwrap(),
                &ctc(&logits.host, &samples),
                1e-5,
                "losses",
            );
        }
        // The last sample cannot be spelled.
        let mut wanted = gradient(&logits.host, &[1.0; 5], |logits| ctc(logits, &samples));
        for step in 0..2 {
            wanted[(step * 6 + 5) * CLASSES..][..CLASSES].fill(f64::NAN);
        }
        slopes.assert_is(&wanted, "the gradient");
    }

    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test --full`"]
    fn ctc_against_every_path() {
        check_ctc::<f32>(&dnn());
        check_ctc::<bf16>(&dnn());
    }

    /// With a step for each label and no label twice in a row, there is one path.
    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test --full`"]
    fn ctc_with_more_states_and_classes_than_threads() {
        let (dnn, steps, classes) = (dnn(), 260, 300);
        let labels = Vec::from_iter((0..steps as u32).map(|step| 1 + step * 7 % 199));
        let logits = Data::<f32>::random(&dnn, shape(&[steps, 1, classes], ChannelsFirst), 1);
        let (mut slopes, mut loss) = (
            Data::output(&dnn, logits.shape),
            dnn.stream().zeros(1).unwrap(),
        );
        let transcripts = [Transcript::new(&labels, steps)];
        dnn.ctc_loss(
            logits.view(),
            &transcripts,
            0,
            &mut loss,
            Some(slopes.view_mut()),
        )
        .unwrap();
        let (mut wanted_loss, mut wanted) = (0.0, Vec::new());
        for (row, &label) in logits.host.chunks(classes).zip(&labels) {
            let total: f64 = row.iter().map(|x| x.exp()).sum();
            wanted_loss += total.ln() - row[label as usize];
            let slope = |(class, x): (u32, &f64)| x.exp() / total - f64::from(class == label);
            wanted.extend((0..).zip(row).map(slope));
        }
        assert_close(&loss.to_vec().unwrap(), &[wanted_loss], 1e-5, "the loss");
        // Logarithms near 1,600 have an absolute error of 1e-4 at each step.
        assert_close(
            &slopes.buffer.to_vec().unwrap(),
            &wanted,
            3e-3,
            "the gradient",
        );
    }

    fn check_soft_margin<T: Number>(dnn: &Dnn) {
        let block = shape(&[3, 91], ChannelsFirst);
        let [x, weights] = [1, 2].map(|seed| Data::<T>::random(dnn, block, seed));
        let signs = Data::<T>::random(dnn, block, 3)
            .host
            .into_iter()
            .map(f64::signum);
        let (targets, mut out) = (
            Data::new(dnn, block, signs.collect()),
            Data::output(dnn, block),
        );
        let loss = |x: &[f64]| {
            Vec::from_iter(
                x.iter()
                    .zip(&targets.host)
                    .map(|(x, t)| (-x * t).exp().ln_1p()),
            )
        };
        dnn.soft_margin_loss(x.view(), targets.view(), out.view_mut())
            .unwrap();
        out.assert_is(&loss(&x.host), "the losses");
        dnn.soft_margin_loss_backward(x.view(), targets.view(), weights.view(), out.view_mut())
            .unwrap();
        out.assert_is(&gradient(&x.host, &weights.host, loss), "the gradient");
    }

    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test --full`"]
    fn soft_margins() {
        check_soft_margin::<f32>(&dnn());
        check_soft_margin::<f16>(&dnn());
        check_soft_margin::<bf16>(&dnn());
    }
}
