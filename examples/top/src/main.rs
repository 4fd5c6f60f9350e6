//! A live view of every GPU, or one snapshot for other programs.

mod prometheus;
mod view;

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use amdsmi::{Gpu, Smi, Snapshot};
use anyhow::{Context, Result, ensure};
use clap::Parser;
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, KeyCode, KeyModifiers};

use view::View;

/// Shows the load, memory, heat, power and processes of AMD's GPUs.
#[derive(Debug, Parser)]
struct Options {
    /// Print one snapshot as JSON
    #[arg(long, conflicts_with = "prometheus")]
    json: bool,
    /// Print one snapshot in Prometheus's text format
    #[arg(long)]
    prometheus: bool,
    /// Milliseconds between readings
    #[arg(long, value_name = "MS", default_value_t = 1000)]
    #[arg(value_parser = clap::value_parser!(u32).range(50..))]
    interval: u32,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let smi = Smi::new().context("cannot start AMD SMI")?;
    let gpus = smi.gpus()?;
    if options.json {
        return print(&(serde_json::to_string_pretty(&snapshots(&gpus))? + "\n"));
    }
    if options.prometheus {
        return print(&prometheus::text(&snapshots(&gpus)));
    }
    ensure!(!gpus.is_empty(), "AMD SMI finds no GPU");
    ensure!(
        io::stdout().is_terminal(),
        "the live view needs a terminal; try --json or --prometheus"
    );
    let interval = Duration::from_millis(options.interval.into());
    let result = watch(&mut ratatui::try_init()?, &gpus, interval);
    ratatui::restore();
    result
}

fn snapshots(gpus: &[Gpu]) -> Vec<Snapshot> {
    gpus.iter().map(Gpu::snapshot).collect()
}

/// A reader that has seen enough, such as `head`, is no failure.
fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => Ok(result?),
    }
}

fn watch(terminal: &mut DefaultTerminal, gpus: &[Gpu], interval: Duration) -> Result<()> {
    let mut view = View::default();
    let mut due = Instant::now();
    loop {
        if Instant::now() >= due {
            view.record(snapshots(gpus));
            due = Instant::now() + interval;
        }
        terminal.draw(|frame| view.draw(frame))?;
        if !event::poll(due.saturating_duration_since(Instant::now()))? {
            continue;
        }
        let event::Event::Key(key) = event::read()? else {
            continue;
        };
        match key.code {
            KeyCode::Char('q') | KeyCode::Esc => return Ok(()),
            KeyCode::Char('c') if key.modifiers == KeyModifiers::CONTROL => return Ok(()),
            KeyCode::Up => view.scroll(-1),
            KeyCode::Down => view.scroll(1),
            _ => {}
        }
    }
}
