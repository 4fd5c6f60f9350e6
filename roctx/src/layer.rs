//! The bridge from `tracing`.

use std::cell::RefCell;
use std::fmt::{Debug, Write};
use std::sync::Arc;

use tracing_core::field::Field;
use tracing_core::span::{Attributes, Id};
use tracing_core::{Event, Subscriber};
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::LookupSpan;

use crate::{Range, is_available, mark, process_range, range};

/// Shows `tracing`'s spans as ranges, and its events as marks.
///
/// A span is a [`Range`] each time that it is entered, so an async task shows each of its polls.
///
/// ```no_run
/// use tracing_subscriber::prelude::*;
///
/// // Without ROCTx there is no layer, and so no span is enabled for its sake.
/// let layer = roctx::is_available().then(roctx::Layer::new);
/// tracing_subscriber::registry().with(layer).init();
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Layer {
    has_fields: bool,
    is_across_threads: bool,
}

impl Layer {
    /// A layer that names each range after its span.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds to a range's name the fields that its span was created with: `step index=3`. A
    /// profiler's statistics then count each such name apart.
    #[must_use]
    pub fn with_fields(mut self) -> Self {
        self.has_fields = true;
        self
    }

    /// Shows each span as one [`ProcessRange`](crate::ProcessRange) from its creation to its close,
    /// wherever and however often it is entered.
    #[must_use]
    pub fn across_threads(mut self) -> Self {
        self.is_across_threads = true;
        self
    }
}

/// What a span's ranges are called.
struct Name(Arc<str>);

struct Entered {
    span: Id,
    name: Arc<str>,
    _range: Range,
}

thread_local!(static ENTERED: RefCell<Vec<Entered>> = const { RefCell::new(Vec::new()) });

impl Entered {
    fn new(span: Id, name: Arc<str>) -> Self {
        let _range = range(&name);
        Self { span, name, _range }
    }
}

fn append(text: &mut String, field: &Field, value: &dyn Debug) {
    let gap = if text.is_empty() { "" } else { " " };
    let _ = match field.name() {
        "message" => write!(text, "{gap}{value:?}"),
        name => write!(text, "{gap}{name}={value:?}"),
    };
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> tracing_subscriber::Layer<S> for Layer {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let Some(span) = is_available().then(|| context.span(id)).flatten() else {
            return;
        };
        let mut name = span.name().to_owned();
        if self.has_fields {
            attributes.record(&mut |field: &Field, value: &dyn Debug| {
                append(&mut name, field, value);
            });
        }
        // `insert` would panic if a second such layer had been here.
        if self.is_across_threads {
            span.extensions_mut().replace(process_range(name));
        } else {
            span.extensions_mut().replace(Name(name.into()));
        }
    }

    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        if !self.is_across_threads
            && is_available()
            && let Some(span) = context.span(id)
            && let Some(Name(name)) = span.extensions().get()
        {
            let entered = Entered::new(id.clone(), name.clone());
            let _ = ENTERED.try_with(|stack| stack.borrow_mut().push(entered));
        }
    }

    fn on_exit(&self, id: &Id, _: Context<'_, S>) {
        if self.is_across_threads || !is_available() {
            return;
        }
        let _ = ENTERED.try_with(|stack| {
            let mut stack = stack.borrow_mut();
            if let Some(depth) = stack.iter().rposition(|entered| entered.span == *id) {
                // Spans may be left in any order, ranges only from the inside. So those inside
                // this one end with it, and start again.
                let inner = stack.drain(depth + 1..).map(|it| (it.span, it.name));
                let inner: Vec<_> = inner.collect();
                stack.pop();
                stack.extend(inner.into_iter().map(|(id, name)| Entered::new(id, name)));
            }
        });
    }

    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        if is_available() {
            let mut text = String::new();
            event.record(&mut |field: &Field, value: &dyn Debug| append(&mut text, field, value));
            mark(text);
        }
    }
}
