//! Spans and events of `tracing`.

use roctx::Layer;
use tracing::{info, info_span};
use tracing_subscriber::prelude::*;

use crate::listener::heard;

fn traced(layer: Layer, work: impl FnOnce()) -> String {
    let subscriber = tracing_subscriber::registry().with(layer);
    heard(|| tracing::subscriber::with_default(subscriber, work))
}

fn enter_twice() {
    let span = info_span!("step", index = 3);
    span.in_scope(|| info!(loss = 0.5, "done"));
    span.in_scope(|| ());
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_span_is_a_range_each_time_it_is_entered() {
    assert_eq!(
        traced(Layer::new(), enter_twice),
        "push step, mark done loss=0.5, pop, push step, pop"
    );
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn across_threads_a_span_is_one_range() {
    assert_eq!(
        traced(Layer::new().across_threads().with_fields(), enter_twice),
        "start step index=3, mark done loss=0.5, stop step index=3"
    );
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_span_that_is_left_early_does_not_end_another() {
    let calls = traced(Layer::new(), || {
        let (outer, _inner) = (info_span!("a").entered(), info_span!("b").entered());
        drop(outer);
        info!("in b");
    });
    assert_eq!(calls, "push a, push b, pop, pop, push b, mark in b, pop");
}
