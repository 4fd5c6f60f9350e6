use miopen::{
    Cell, Direction, Dnn, ErrorKind, Gate, GateWeights, Recurrent, Sequences, Signals, SignalsMut,
};

use crate::support::{Data, Number, assert_refused, dnn, gradient, shape};

const INPUTS: usize = 3;
const HIDDEN: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Order {
    TimeMajor,
    BatchMajor,
    Packed,
}

#[derive(Clone, Copy, Debug)]
struct Case {
    cell: Cell,
    layers: usize,
    directions: usize,
    has_biases: bool,
    has_states: bool,
    order: Order,
    steps: usize,
    lengths: &'static [usize],
}

const SIMPLE: Case = Case {
    cell: Cell::Lstm,
    layers: 2,
    directions: 1,
    has_biases: true,
    has_states: true,
    order: Order::TimeMajor,
    steps: 3,
    lengths: &[3, 3],
};

/// For each direction of each layer, the places of each gate's weights.
type Places = Vec<Vec<(Gate, GateWeights)>>;

fn relu(x: f64) -> f64 {
    if x <= 0.0 { 0.0 } else { x }
}

impl Case {
    fn settings(self) -> Recurrent {
        let network = Recurrent::new(self.cell, INPUTS, HIDDEN).layers(self.layers);
        network
            .bidirectional(self.directions == 2)
            .biases(self.has_biases)
    }

    fn sequences(self) -> Sequences {
        let batch = self.lengths.len();
        match self.order {
            Order::TimeMajor => Sequences::time_major(self.steps, batch).with_lengths(self.lengths),
            Order::BatchMajor => {
                Sequences::batch_major(batch, self.steps).with_lengths(self.lengths)
            }
            Order::Packed => Sequences::packed(self.lengths),
        }
        .unwrap()
    }

    fn places<T: Number>(self, rnn: &miopen::Rnn<T>) -> Places {
        let part = |part: usize| {
            let direction = [Direction::Forward, Direction::Reverse][part % self.directions];
            let place = |&gate| {
                (
                    gate,
                    rnn.gate(part / self.directions, direction, gate).unwrap(),
                )
            };
            self.cell.gates().iter().map(place).collect()
        };
        (0..self.layers * self.directions).map(part).collect()
    }

    fn row(self, step: usize, sample: usize) -> usize {
        match self.order {
            Order::TimeMajor => step * self.lengths.len() + sample,
            Order::BatchMajor => sample * self.steps + step,
            Order::Packed => self.lengths.iter().map(|&len| len.min(step)).sum::<usize>() + sample,
        }
    }

    /// One step of one direction, which updates `h` and `c`.
    fn advance(
        self,
        gates: &[(Gate, GateWeights)],
        w: &[f64],
        x: &[f64],
        h: &mut [f64],
        c: &mut [f64],
    ) {
        let before = h.to_vec();
        for unit in 0..HIDDEN {
            let halves = |gate| {
                let (_, at) = gates.iter().find(|(own, _)| *own == gate).unwrap();
                [
                    (&at.input, &at.input_bias, x),
                    (&at.recurrent, &at.recurrent_bias, &before),
                ]
                .map(|(matrix, bias, vector)| {
                    let row = &w[matrix.clone()][unit * vector.len()..];
                    let product: f64 = row.iter().zip(vector).map(|(w, x)| w * x).sum();
                    product + w[bias.clone()].get(unit).unwrap_or(&0.0)
                })
            };
            let sum = |gate| halves(gate).iter().sum::<f64>();
            let opening = |gate| 1.0 / (1.0 + (-sum(gate)).exp());
            h[unit] = match self.cell {
                Cell::Tanh => sum(Gate::Candidate).tanh(),
                Cell::Relu => relu(sum(Gate::Candidate)),
                Cell::Lstm => {
                    c[unit] = opening(Gate::Forget) * c[unit]
                        + opening(Gate::Input) * sum(Gate::Candidate).tanh();
                    opening(Gate::Output) * c[unit].tanh()
                }
                _ => {
                    let ([new, old], kept) = (halves(Gate::Candidate), opening(Gate::Update));
                    (1.0 - kept) * (new + opening(Gate::Reset) * old).tanh() + kept * before[unit]
                }
            };
        }
    }

    /// The output and the two last states, from the input, the two first states and the weights.
    fn on_cpu(self, places: &Places, [x, h, c, w]: [&[f64]; 4]) -> [Vec<f64>; 3] {
        let (mut x, mut h, mut c) = (x.to_vec(), h.to_vec(), c.to_vec());
        let (rows, width) = (x.len() / INPUTS, self.directions * HIDDEN);
        for layer in 0..self.layers {
            let (features, mut y) = (x.len() / rows, vec![0.0; rows * width]);
            for direction in 0..self.directions {
                let part = layer * self.directions + direction;
                for (sample, &len) in self.lengths.iter().enumerate() {
                    let state = (part * self.lengths.len() + sample) * HIDDEN;
                    let (h, c) = (&mut h[state..][..HIDDEN], &mut c[state..][..HIDDEN]);
                    for step in 0..len {
                        let row = self.row([step, len - 1 - step][direction], sample);
                        self.advance(&places[part], w, &x[row * features..][..features], h, c);
                        y[row * width + direction * HIDDEN..][..HIDDEN].copy_from_slice(h);
                    }
                }
            }
            x = y;
        }
        [x, h, c]
    }

    fn state_count(self) -> usize {
        usize::from(self.has_states) * (1 + usize::from(self.cell == Cell::Lstm))
    }

    fn signals<T: Number>(self, [steps, h, c]: &[Data<T>; 3]) -> Signals<'_, T> {
        let signals = Signals::new(steps.view());
        match self.state_count() {
            0 => signals,
            1 => signals.hidden(h.view()),
            _ => signals.hidden(h.view()).cell(c.view()),
        }
    }

    fn signals_mut<T: Number>(self, [steps, h, c]: &mut [Data<T>; 3]) -> SignalsMut<'_, T> {
        let signals = SignalsMut::new(steps.view_mut());
        match self.state_count() {
            0 => signals,
            1 => signals.hidden(h.view_mut()),
            _ => signals.hidden(h.view_mut()).cell(c.view_mut()),
        }
    }

    fn check<T: Number>(self, dnn: &Dnn) {
        self.check_with::<T>(dnn, |_, _, _| {});
    }

    /// `change` gets the weights and the output's gradient. An infinite one must have no effect.
    fn check_with<T: Number>(self, dnn: &Dnn, change: impl Fn(&Places, &mut [f64], &mut [f64])) {
        let (rnn, sequences) = (dnn.rnn::<T>(self.settings()).unwrap(), self.sequences());
        let (places, state) = (self.places(&rnn), rnn.state_shape(&sequences).unwrap());
        let from = [rnn.input_shape(&sequences).unwrap(), state, state];
        let to = [rnn.output_shape(&sequences).unwrap(), state, state];
        let row = shape(&[rnn.weights_len()], miopen::Layout::ChannelsFirst);
        let halved = Data::<T>::random(dnn, row, 7)
            .host
            .into_iter()
            .map(|w| w / 2.0);
        let mut w = Vec::from_iter(halved);
        let [input, mut d_output]: [[Data<T>; 3]; 2] =
            [(from, 1), (to, 4)].map(|(shapes, seed)| {
                std::array::from_fn(|at| match at <= self.state_count() {
                    true => Data::<T>::random(dnn, shapes[at], seed + at as u64),
                    false => Data::new(dnn, shapes[at], vec![0.0; shapes[at].len()]),
                })
            });
        let mut dy = d_output[0].host.clone();
        change(&places, &mut w, &mut dy);
        let w = Data::<T>::new(dnn, row, w);
        d_output[0] = Data::new(dnn, to[0], dy);
        let hosts = [&input[0], &input[1], &input[2], &w].map(|data| &data.host[..]);
        let check_output = |output: &[Data<T>; 3], what| {
            let pairs = output.iter().zip(self.on_cpu(&places, hosts)).enumerate();
            for (at, (got, wanted)) in pairs.take(1 + self.state_count()) {
                got.assert_is(&wanted, (self, what, at));
            }
        };
        let mut output = to.map(|shape| Data::output(dnn, shape));
        rnn.forward(
            &sequences,
            &w.buffer,
            self.signals(&input),
            self.signals_mut(&mut output),
        )
        .unwrap();
        check_output(&output, "inference");

        let mut output = to.map(|shape| Data::output(dnn, shape));
        let (mut d_input, mut dw) = (
            from.map(|shape| Data::output(dnn, shape)),
            Data::<T>::output(dnn, row),
        );
        let mut train = || {
            let (x, dy) = (self.signals(&input), self.signals(&d_output));
            let saved =
                rnn.forward_for_training(&sequences, &w.buffer, x, self.signals_mut(&mut output))?;
            rnn.backward(
                saved,
                &w.buffer,
                x,
                dy,
                &mut dw.buffer,
                self.signals_mut(&mut d_input),
            )
        };
        if self.steps < 32 {
            dnn.stream()
                .capture(&mut train)
                .unwrap()
                .0
                .launch()
                .unwrap();
        } else {
            assert_eq!(
                dnn.stream().capture(&mut train).unwrap_err().kind(),
                ErrorKind::InvalidState
            );
            train().unwrap();
        }
        check_output(&output, "training");
        let mut dy = d_output.map(|data| data.host).concat();
        dy.iter_mut()
            .filter(|dy| dy.is_infinite())
            .for_each(|dy| *dy = 0.0);
        for (at, got) in d_input
            .iter()
            .enumerate()
            .take(1 + self.state_count())
            .chain([(3, &dw)])
        {
            let wanted = gradient(hosts[at], &dy, |moved| {
                let mut hosts = hosts;
                hosts[at] = moved;
                self.on_cpu(&places, hosts).concat()
            });
            got.assert_is(&wanted, (self, "gradient", at));
        }
    }
}

/// Where a network of ReLUs meets an infinity. Either way unit 0 of one part is always off.
#[derive(Clone, Copy, Debug)]
enum Infinity {
    /// Its bias is -∞, in the first layer.
    InSum,
    /// Its output has infinite gradients, in the last layer.
    InGradient,
}

impl Case {
    /// The unit is off, so the infinity changes no result, and finite differences still hold.
    fn check_relus<T: Number>(self, dnn: &Dnn, infinity: Infinity) {
        self.check_with::<T>(dnn, |places, w, dy| match infinity {
            Infinity::InSum => w[places[0][0].1.input_bias.start] = f64::NEG_INFINITY,
            Infinity::InGradient => {
                let (_, at) = &places[(self.layers - 1) * self.directions][0];
                w[at.input.start..][..at.input.len() / HIDDEN].fill(0.0);
                w[at.recurrent.start..][..HIDDEN].fill(0.0);
                for bias in [&at.input_bias, &at.recurrent_bias] {
                    w[bias.clone()]
                        .iter_mut()
                        .take(1)
                        .for_each(|bias| *bias = -1.0);
                }
                dy[0] = f64::INFINITY;
            }
        });
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn the_gates_share_out_all_weights() {
    let dnn = dnn();
    for cell in [Cell::Tanh, Cell::Lstm, Cell::Gru] {
        for (directions, has_biases) in [(1, true), (2, true), (2, false)] {
            let case = Case {
                cell,
                layers: 3,
                directions,
                has_biases,
                ..SIMPLE
            };
            let rnn = dnn.rnn::<f32>(case.settings()).unwrap();
            let gates = case.places(&rnn).into_iter().flatten();
            let ranges = gates
                .flat_map(|(_, at)| [at.input, at.recurrent, at.input_bias, at.recurrent_bias]);
            let mut all = Vec::from_iter(ranges.flatten());
            all.sort_unstable();
            assert!(all.into_iter().eq(0..rnn.weights_len()), "{case:?}");
        }
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn networks_refuse_bad_input_and_pass_states_through_no_steps() {
    let dnn = dnn();
    let gru = |inputs, hidden| Recurrent::new(Cell::Gru, inputs, hidden);
    assert_refused(dnn.rnn::<f32>(gru(0, 2)), "make no network");
    assert_refused(dnn.rnn::<f32>(gru(2, 1 << 15)), "past the 2^31 - 1 weights");
    testing::assert_refused(
        dnn.rnn::<miopen::bf16>(gru(3, 2)),
        ErrorKind::NotSupported,
        "bf16",
    );
    assert_refused(Sequences::packed(&[2, 3]), "must not rise");
    assert_refused(
        Sequences::time_major(3, 2).with_lengths(&[4, 1]),
        "1 to 3, not 4",
    );
    assert_refused(
        Sequences::time_major(3, 2).with_lengths(&[1]),
        "lengths has 1",
    );

    let (rnn, none) = (
        dnn.rnn::<f32>(gru(3, 2)).unwrap(),
        Sequences::time_major(0, 2),
    );
    assert_refused(
        rnn.gate(0, Direction::Forward, Gate::Forget),
        "has no Forget gate",
    );
    assert_refused(
        rnn.gate(0, Direction::Reverse, Gate::Reset),
        "Reverse direction",
    );
    assert_refused(rnn.gate(1, Direction::Forward, Gate::Reset), "of layer 1");
    let shapes = [
        rnn.input_shape(&none),
        rnn.output_shape(&none),
        rnn.state_shape(&none),
    ];
    let [x, mut y, h] = shapes.map(|shape| Data::<f32>::random(&dnn, shape.unwrap(), 1));
    let (w, mut last) = (
        dnn.stream().zeros(rnn.weights_len()).unwrap(),
        Data::output(&dnn, h.shape),
    );
    let input = Signals::new(x.view());
    for (weights, input, words) in [
        (&h.buffer, input, "weights has 4 elements"),
        (
            &w,
            Signals::new(h.view()),
            "x is 1x2x2, where 0x2x3 is needed",
        ),
        (&w, input.hidden(x.view()), "a state is 0x2x3"),
        (&w, input.cell(h.view()), "only an LSTM"),
    ] {
        assert_refused(
            rnn.forward(&none, weights, input, SignalsMut::new(y.view_mut())),
            words,
        );
    }
    let output = SignalsMut::new(y.view_mut()).hidden(last.view_mut());
    rnn.forward(&none, &w, input.hidden(h.view()), output)
        .unwrap();
    last.assert_is(&h.host, "the last state");
}

mod full {
    use super::*;

    macro_rules! cases {
        ($($name:ident: $type:ty, [$($case:expr),* $(,)?];)*) => {$(
            #[test]
            #[ignore = "needs a GPU: run `cargo xtask test --full`"]
            fn $name() {
                let dnn = dnn();
                $($case.check::<$type>(&dnn);)*
            }
        )*};
    }

    const RAGGED: Case = Case {
        directions: 2,
        order: Order::Packed,
        lengths: &[3, 2, 1],
        ..SIMPLE
    };
    const PADDED: Case = Case {
        order: Order::TimeMajor,
        steps: 4,
        lengths: &[1, 3, 2],
        ..RAGGED
    };

    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test --full`"]
    fn relus_that_are_off_stop_infinities() {
        let (dnn, cell) = (dnn(), Cell::Relu);
        for case in [
            SIMPLE,
            RAGGED,
            Case {
                has_states: false,
                ..PADDED
            },
            Case {
                order: Order::BatchMajor,
                layers: 3,
                ..PADDED
            },
        ] {
            for infinity in [Infinity::InSum, Infinity::InGradient] {
                Case { cell, ..case }.check_relus::<f32>(&dnn, infinity);
            }
        }
    }

    /// Without biases, with more units than a block has threads, and with a NaN that has to stay.
    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test --full`"]
    fn relus_in_f16_whose_sums_overflow() {
        const UNITS: usize = 257;
        let (dnn, sequences) = (dnn(), Sequences::time_major(2, 2));
        let rnn = dnn
            .rnn::<miopen::f16>(Recurrent::new(Cell::Relu, 1, UNITS).biases(false))
            .unwrap();
        let at = rnn.gate(0, Direction::Forward, Gate::Candidate).unwrap();
        let mut w = vec![0.0; rnn.weights_len()];
        w[at.input].fill(4.0);
        w[at.recurrent].fill(0.5);
        let w = Data::new(&dnn, shape(&[w.len()], miopen::Layout::ChannelsFirst), w);
        let x = vec![-32768.0, 1.0, 2.0, f64::NAN];
        let x = Data::new(&dnn, rnn.input_shape(&sequences).unwrap(), x);
        let mut y = Data::output(&dnn, rnn.output_shape(&sequences).unwrap());
        rnn.forward(
            &sequences,
            &w.buffer,
            Signals::new(x.view()),
            SignalsMut::new(y.view_mut()),
        )
        .unwrap();
        y.assert_is(
            [0.0, 4.0, 8.0, f64::NAN].map(|y| [y; UNITS]).as_flattened(),
            "y",
        );
    }

    cases! {
        lstms: f32, [SIMPLE, RAGGED, Case { directions: 1, has_states: false, ..RAGGED }];
        an_lstm_of_one_step: f32, [Case { steps: 1, lengths: &[1], ..SIMPLE }];
        an_lstm_of_many_steps: f32, [Case { steps: 33, order: Order::Packed, lengths: &[33, 20], ..SIMPLE }];
        an_lstm_in_f16: miopen::f16, [SIMPLE];
        grus: f32, [
            Case { cell: Cell::Gru, ..RAGGED },
            Case { cell: Cell::Gru, has_states: false, ..SIMPLE },
            Case { cell: Cell::Gru, has_biases: false, ..SIMPLE },
        ];
        plain_cells: f32, [Case { cell: Cell::Tanh, ..RAGGED }, Case { cell: Cell::Relu, ..SIMPLE }];
        padded_sequences: f32, [PADDED, Case { steps: 3, lengths: &[3, 2, 1], ..PADDED }];
        batch_major_sequences: f32, [
            Case { order: Order::BatchMajor, ..SIMPLE },
            Case { cell: Cell::Gru, order: Order::BatchMajor, ..PADDED },
        ];
    }
}
