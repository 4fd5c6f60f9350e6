//! The screen: a panel of bars and histories for each GPU, and then the processes.

use std::collections::VecDeque;
use std::fmt::Display;

use amdsmi::Snapshot;
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{Block, Gauge, RenderDirection, Row, Sparkline, Table};

const BARS: usize = 4;
const PANEL_ROWS: u16 = BARS as u16 + 2;
const HISTORY: usize = 512;
const GIB: f64 = (1u64 << 30) as f64;

/// A reading, and how near it is to its limit.
struct Bar {
    label: String,
    ratio: Option<f64>,
}

fn shown(value: Option<impl Display>, unit: &str) -> String {
    value.map_or("-".into(), |value| format!("{value}{unit}"))
}

fn bars(gpu: &Snapshot) -> [Bar; BARS] {
    let bar = |name: &str, text: String, part: Option<f64>, whole: Option<f64>| Bar {
        label: format!("{name:<6}{text:>16}"),
        ratio: part
            .zip(whole.filter(|whole| *whole > 0.0))
            .map(|(part, whole)| (part / whole).clamp(0.0, 1.0)),
    };
    let gib = gpu
        .vram
        .map(|vram| (vram.used_bytes as f64 / GIB, vram.total_bytes as f64 / GIB));
    let vram = gib.map(|(used, total)| format!("{used:.1} / {total:.1}"));
    let power = format!("{} / {}", shown(gpu.watts, ""), shown(gpu.cap_watts, " W"));
    let celsius = gpu.hotspot_celsius.or(gpu.edge_celsius);
    [
        bar(
            "Busy",
            shown(gpu.graphics_percent, "%"),
            gpu.graphics_percent.map(f64::from),
            Some(100.0),
        ),
        bar("VRAM", shown(vram, " GiB"), gib.unzip().0, gib.unzip().1),
        bar(
            "Power",
            power,
            gpu.watts.map(f64::from),
            gpu.cap_watts.map(f64::from),
        ),
        bar(
            "Heat",
            shown(celsius, " °C"),
            celsius.map(f64::from),
            Some(100.0),
        ),
    ]
}

#[derive(Default)]
pub(crate) struct View {
    gpus: Vec<Snapshot>,
    /// Each GPU's bars in percent, the newest first.
    histories: Vec<VecDeque<[u64; BARS]>>,
    first: usize,
}

impl View {
    pub(crate) fn record(&mut self, gpus: Vec<Snapshot>) {
        self.histories.resize_with(gpus.len(), VecDeque::new);
        for (gpu, history) in gpus.iter().zip(&mut self.histories) {
            history.push_front(bars(gpu).map(|bar| (bar.ratio.unwrap_or(0.0) * 100.0) as u64));
            history.truncate(HISTORY);
        }
        self.gpus = gpus;
    }

    pub(crate) fn scroll(&mut self, by: isize) {
        let last = self.gpus.len().saturating_sub(1);
        self.first = self.first.saturating_add_signed(by).min(last);
    }

    pub(crate) fn draw(&self, frame: &mut Frame) {
        let [mut rest, help] = Layout::vertical([Fill(1), Length(1)]).areas(frame.area());
        let room = usize::from(rest.height / PANEL_ROWS).max(1);
        for index in (self.first..self.gpus.len()).take(room) {
            let [panel, below] = Layout::vertical([Length(PANEL_ROWS), Fill(1)]).areas(rest);
            self.draw_gpu(frame, panel, index);
            rest = below;
        }
        self.draw_processes(frame, rest);
        let keys = format!(" q quit   ↑↓ scroll   GPUs: {}", self.gpus.len());
        frame.render_widget(keys.dim(), help);
    }

    fn draw_gpu(&self, frame: &mut Frame, area: Rect, index: usize) {
        let gpu = &self.gpus[index];
        let title = format!(
            " {index}  {}  {} ",
            shown(gpu.name.as_ref(), ""),
            shown(gpu.pci_address, "")
        );
        let errors = gpu.ecc_errors.as_ref().map(|errors| errors.uncorrected);
        let mut details = Line::from(format!(
            " core {}  memory {}  fan {}  uncorrected errors {} ",
            shown(gpu.graphics_mhz, " MHz"),
            shown(gpu.memory_mhz, " MHz"),
            shown(gpu.fan_rpm, " rpm"),
            shown(errors, ""),
        ));
        if gpu.throttled == Some(true) {
            details.push_span("THROTTLED ".red());
        }
        let block = Block::bordered().title(title.bold()).title_bottom(details);
        let rows = Layout::vertical([Length(1); BARS])
            .horizontal_margin(1)
            .split(block.inner(area));
        frame.render_widget(block, area);
        for (number, (bar, row)) in bars(gpu).into_iter().zip(&*rows).enumerate() {
            let [label, now, past] = Layout::horizontal([Length(22), Fill(1), Fill(1)])
                .spacing(2)
                .areas(*row);
            let ratio = bar.ratio.unwrap_or(0.0);
            let color = match ratio {
                0.9.. => Color::Red,
                0.7.. => Color::Yellow,
                _ => Color::Green,
            };
            let gauge = Gauge::default().label("").ratio(ratio).use_unicode(true);
            frame.render_widget(bar.label, label);
            frame.render_widget(gauge.fg(color).on_dark_gray(), now);
            // One row has eight heights, and even the least reading should show.
            let history = self.histories[index]
                .iter()
                .map(|all| all[number].div_ceil(13));
            let history = Sparkline::default().data(history).max(8).cyan();
            frame.render_widget(history.direction(RenderDirection::RightToLeft), past);
        }
    }

    fn draw_processes(&self, frame: &mut Frame, area: Rect) {
        let rows = self.gpus.iter().enumerate().flat_map(|(index, gpu)| {
            gpu.processes.iter().flatten().map(move |process| {
                let vram = format!("{} MiB", process.vram_bytes >> 20);
                Row::new([
                    index.to_string(),
                    process.pid.to_string(),
                    vram,
                    shown(process.name.as_ref(), ""),
                ])
            })
        });
        let table = Table::new(rows, [Length(4), Length(8), Length(11), Fill(1)])
            .header(Row::new(["GPU", "PID", "VRAM", "Program"]).bold())
            .block(Block::bordered().title(" Processes "));
        frame.render_widget(table, area);
    }
}

#[cfg(test)]
mod tests {
    use ratatui::Terminal;
    use ratatui::backend::TestBackend;

    use super::*;

    #[test]
    fn odd_and_missing_readings_fit_any_screen() {
        let mut gpu = Snapshot::default();
        (gpu.watts, gpu.cap_watts, gpu.edge_celsius) = (Some(350), Some(300), Some(-5));
        let mut view = View::default();
        view.record(vec![gpu, Snapshot::default()]);
        let screen = |width, height| {
            let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
            terminal.draw(|frame| view.draw(frame)).unwrap();
            terminal.backend().to_string()
        };
        assert!(screen(80, 24).contains("350 / 300 W"));
        assert!(!screen(1, 1).contains("W"));
        assert!(screen(30, 4).contains(" 0 "));
    }
}
