use miopen::{Adam, AdamState};

use crate::support::{assert_refused, dnn};

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn adam_refuses_other_lengths_and_betas() {
    let dnn = dnn();
    let [three, four, mut parameters] =
        [3, 4, 4].map(|len| dnn.stream().zeros::<f32>(len).unwrap());
    let [mut short, mut state] = [3, 4].map(|len| AdamState::new(dnn.stream(), len).unwrap());
    let adam = Adam::new(0.1);
    assert_refused(
        dnn.adam_step(adam, &mut state, &three, &mut parameters),
        "gradients has 3",
    );
    assert_refused(
        dnn.adam_step(adam, &mut short, &four, &mut parameters),
        "the state has 3",
    );
    assert_refused(
        dnn.adam_step(adam.betas(0.9, 1.0), &mut state, &four, &mut parameters),
        "not 1",
    );
}

mod full {
    use miopen::Layout::ChannelsFirst;

    use super::*;
    use crate::support::{Data, shape};

    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test --full`"]
    fn adam_counts_the_launches_of_a_graph() {
        let (dnn, row) = (dnn(), shape(&[259], ChannelsFirst));
        let (stream, plain) = (
            dnn.stream(),
            Adam::new(0.125).betas(0.75, 0.5).epsilon(0.25),
        );
        for (adam, [coupled, decoupled], is_amsgrad) in [
            (plain.weight_decay(0.5), [0.5, 0.0], false),
            (plain.decoupled_weight_decay(0.5), [0.0, 0.5], true),
        ] {
            let [mut parameters, mut gradients] =
                [1, 2].map(|seed| Data::<f32>::random(&dnn, row, seed));
            let new = if is_amsgrad {
                AdamState::for_amsgrad
            } else {
                AdamState::new
            };
            let mut state = new(stream, row.len()).unwrap();
            let step =
                || dnn.adam_step(adam, &mut state, &gradients.buffer, &mut parameters.buffer);
            let graph = stream.capture(step).unwrap().0;
            let mut moments = vec![[0.0f64; 3]; row.len()];
            // MIOpen's kernel tells the compiler that no average square is past 1.
            for (step, scale) in (1..).zip([1.0, 4096.0, 0.5]) {
                let scaled = Vec::from_iter(gradients.host.iter().map(|&it| (it * scale) as f32));
                stream
                    .copy_from_host(&scaled, &mut gradients.buffer)
                    .unwrap();
                graph.launch().unwrap();
                for ((value, [mean, square, most]), slope) in
                    parameters.host.iter_mut().zip(&mut moments).zip(scaled)
                {
                    let slope = f64::from(slope) + coupled * *value;
                    *mean = 0.75 * *mean + 0.25 * slope;
                    *square = 0.5 * *square + 0.5 * slope * slope;
                    *most = if is_amsgrad {
                        most.max(*square)
                    } else {
                        *square
                    };
                    let root = (*most / (1.0 - 0.5f64.powi(step))).sqrt() + 0.25;
                    *value -=
                        0.125 * (decoupled * *value + *mean / (1.0 - 0.75f64.powi(step)) / root);
                }
                parameters.assert_is(&parameters.host, (adam, step));
            }
            assert_eq!(state.steps.to_vec().unwrap(), [3]);
        }
    }
}
