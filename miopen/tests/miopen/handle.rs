use miopen::Layout::ChannelsLast;
use miopen::{Activation, Dnn, ErrorKind, Pooling, bf16, f16};

use crate::support::{Data, dnn, shape};

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn the_version_is_known() {
    assert!(miopen::version().unwrap().is_at_least(3, 0));
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_graph_replays_layers_and_outlives_their_handle() {
    let dnn = dnn();
    let stream = dnn.stream().clone();
    let pooling = Pooling::max([3, 2]).stride([2, 1]).padding([1, 0]);
    let shape = shape(&[2, 3, 6, 5], ChannelsLast);
    let mut x = Data::<bf16>::new(&dnn, shape, vec![0.0; shape.len()]);
    let mut y = Data::output(&dnn, pooling.output_shape(shape).unwrap());
    let record = || {
        assert_eq!(
            Dnn::new(&stream).unwrap_err().kind(),
            ErrorKind::InvalidState
        );
        dnn.pool(pooling, x.view(), y.view_mut())?;
        dnn.activate_in_place(Activation::Elu(0.5), y.view_mut())
    };
    let (graph, ()) = stream.capture(record).unwrap();
    drop(dnn);
    for (input, output) in [(2.0, 2.0), (-1.0, 0.5 * f64::exp_m1(-1.0))] {
        stream.fill(&mut x.buffer, bf16::from_f64(input)).unwrap();
        graph.launch().unwrap();
        y.assert_is(&vec![output; y.shape.len()], input);
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn threads_share_a_handle_with_buffers_of_other_streams() {
    let shared = &dnn();
    std::thread::scope(|scope| {
        for seed in 0..3 {
            scope.spawn(move || {
                let mut x = Data::<f16>::random(&dnn(), shape(&[90], ChannelsLast), seed);
                shared
                    .activate_in_place(Activation::Relu, x.view_mut())
                    .unwrap();
                x.assert_is(&x.host.iter().map(|x| x.max(0.0)).collect::<Vec<_>>(), seed);
            });
        }
    });
}
