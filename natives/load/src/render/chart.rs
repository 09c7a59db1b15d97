//! Charts as inline SVG.

use super::{escape, percent, quantity, timestamp};
use crate::distribution::Distribution;
use crate::metric::Unit;

const WIDTH: f64 = 560.0;
const HEIGHT: f64 = 230.0;
const LEFT: f64 = 70.0;
const RIGHT: f64 = WIDTH - 36.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = HEIGHT - 26.0;
const TICKS: f64 = 5.0;
const BARS: usize = 40;
/// A limit further above the data than this would flatten the lines, so only the legend has it.
const FARTHEST_LIMIT: f64 = 5.0;
/// In seconds. Their multiples are round on a clock.
const CLOCK_STEPS: [f64; 18] =
    [0.1, 0.2, 0.5, 1., 2., 5., 10., 15., 30., 60., 120., 300., 600., 900., 1800., 3600., 10800., 21600.];
const DAY: f64 = 86_400_000.0;

pub struct Line {
    pub name: &'static str,
    /// One for each span. Where there is none, the line has a gap.
    pub values: Vec<Option<f64>>,
    /// It shows what was meant to happen.
    pub is_planned: bool,
}

/// A threshold's text and value.
pub type Limit = (String, f64);

pub struct Axis {
    /// Unix time, in milliseconds.
    pub start: f64,
    /// Where each value begins and ends, in milliseconds from the start.
    pub spans: Vec<(f64, f64)>,
}

impl Axis {
    fn end(&self) -> f64 {
        self.spans.last().map_or(1.0, |span| span.1)
    }

    /// In UTC, as exact as a step of that size needs.
    fn clock(&self, time: f64, step: f64) -> String {
        let shown = [(DAY, 0..10), (60_000.0, 11..16), (1000.0, 11..19)].into_iter().find(|(size, _)| step >= *size);
        timestamp((self.start + time).round()).get(shown.map_or(11..21, |it| it.1)).unwrap_or_default().into()
    }

    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let least = self.end() / (TICKS - 1.0);
        let step = CLOCK_STEPS.map(|it| it * 1000.0).into_iter().find(|step| *step >= least);
        let step = step.unwrap_or((least / DAY).ceil() * DAY);
        let first = (self.start / step).ceil() * step - self.start;
        let times = (0..TICKS as u32).map(move |index| first + f64::from(index) * step);
        times.filter(|time| *time <= self.end()).map(move |time| (time, self.clock(time, step)))
    }
}

/// The round step that divides `range` into at most `TICKS` parts.
fn step_for(range: f64, unit: Unit) -> f64 {
    let is_time = |size: &f64| unit == Unit::Milliseconds && range >= TICKS * size / 2.0;
    let size = [3.6e6, 6e4].into_iter().find(is_time).unwrap_or(1.0);
    let least = range / size / TICKS;
    let power = 10f64.powf(least.log10().floor());
    size * [1.0, 2.0, 5.0].into_iter().map(|factor| factor * power).find(|step| *step >= least).unwrap_or(10.0 * power)
}

/// Draws the levels up to `highest`, and gives the height of a value.
fn grid(svg: &mut String, highest: f64, unit: Unit, suffix: &str) -> impl Fn(f64) -> f64 + use<> {
    let highest = if highest > 0.0 { highest } else { 1.0 };
    let step = step_for(highest, unit);
    let top = (highest / step).ceil() * step;
    let y_of = move |value: f64| BOTTOM - (BOTTOM - TOP) * value / top;
    for value in (0..=TICKS as u32).map(|index| f64::from(index) * step).filter(|value| *value <= top * 1.001) {
        let (y, text) = (y_of(value), quantity(value, unit));
        *svg += &format!(r#"<path class="grid" d="M{LEFT} {y:.1}H{RIGHT}"/>"#);
        *svg += &format!(r#"<text x="{}" y="{:.1}" text-anchor="end">{text}{suffix}</text>"#, LEFT - 8.0, y + 4.0);
    }
    y_of
}

fn tick(x: f64, text: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{}" text-anchor="middle">{text}</text>"#, HEIGHT - 5.0)
}

fn hover_area(from: f64, to: f64, tip: &str) -> String {
    let (width, height) = (to - from, BOTTOM - TOP);
    format!(r#"<rect x="{from:.1}" y="{TOP}" width="{width:.1}" height="{height}"><title>{tip}</title></rect>"#)
}

fn figure(title: &str, legend: &str, limits: &[Limit], svg: &str) -> String {
    let key = |(text, _): &Limit| format!(r#"<span class="key limit">{}</span>"#, escape(text));
    let limits: String = limits.iter().map(key).collect();
    format!(
        "<figure><figcaption><b>{title}</b>{legend}{limits}</figcaption>\
         <svg viewBox=\"0 0 {WIDTH} {HEIGHT}\" role=\"img\" aria-label=\"{title}\">{svg}</svg></figure>\n"
    )
}

pub fn chart(title: &'static str, unit: Unit, axis: &Axis, lines: &[Line], limits: &[Limit]) -> String {
    let highest = lines.iter().flat_map(|line| line.values.iter().flatten().copied()).fold(0.0, f64::max);
    let near = limits.iter().map(|limit| limit.1).filter(|value| (0.0..=highest * FARTHEST_LIMIT).contains(value));
    let x_of = |time: f64| LEFT + (RIGHT - LEFT) * time / axis.end();
    let class_of = |index: usize| match &lines[index] {
        Line { is_planned: true, .. } => "planned".into(),
        Line { name: "failed", .. } => "c3".into(),
        _ => format!("c{index}"),
    };

    let mut svg = String::new();
    let y_of = grid(&mut svg, near.clone().fold(highest, f64::max), unit, "");
    svg.extend(axis.ticks().map(|(time, text)| tick(x_of(time), &text)));
    svg.extend(near.map(|value| format!(r#"<path class="line limit" d="M{LEFT} {:.1}H{RIGHT}"/>"#, y_of(value))));
    for (index, line) in lines.iter().enumerate().rev() {
        let (mut path, mut is_drawing) = (String::new(), false);
        for (value, (from, to)) in line.values.iter().zip(&axis.spans) {
            if let Some(value) = value {
                let point = format!("{:.1} {:.1}", x_of((from + to) / 2.0), y_of(*value));
                // A stroke of no length shows a lone value as a dot.
                path += &if is_drawing { format!("L{point}") } else { format!("M{point}h0") };
            }
            is_drawing = value.is_some();
        }
        svg += &format!(r#"<path class="line {}" d="{path}"/>"#, class_of(index));
    }
    for (index, &(from, to)) in axis.spans.iter().enumerate() {
        let mut tip = format!("{} UTC, {} in", axis.clock(from, to - from), quantity(from, Unit::Milliseconds));
        tip.extend(lines.iter().filter_map(|it| Some(format!("\n{}: {}", it.name, quantity(it.values[index]?, unit)))));
        svg += &hover_area(x_of(from), x_of(to), &tip);
    }
    let key = |(index, line): (usize, &Line)| format!(r#"<span class="key {}">{}</span>"#, class_of(index), line.name);
    figure(title, &lines.iter().enumerate().map(key).collect::<String>(), limits, &svg)
}

/// The share of the samples at each time, on a logarithmic scale.
pub fn distribution(times: &Distribution, limits: &[Limit]) -> String {
    let low = times.percentile(0.0).max(0.001) / 1.1;
    let range = (times.percentile(100.0) * 1.1 / low).max(2.0);
    let time_at = |share: f64| low * range.powf(share);
    let text_at = |share: f64| quantity(time_at(share), Unit::Milliseconds);
    let x_at = |share: f64| LEFT + (RIGHT - LEFT) * share;
    let edge = |index: usize| index as f64 / BARS as f64;
    let counts = times.counts_between(&Vec::from_iter((1..BARS).map(|index| time_at(edge(index)))));
    let shares: Vec<_> = counts.iter().map(|&count| count as f64 / times.count().max(1) as f64).collect();

    let mut svg = String::new();
    let y_of = grid(&mut svg, 100.0 * shares.iter().copied().fold(0.0, f64::max), Unit::Plain, "%");
    svg.extend([0.0, 0.25, 0.5, 0.75, 1.0].map(|share| tick(x_at(share), &text_at(share))));
    for (index, &share) in shares.iter().enumerate().filter(|(_, share)| **share > 0.0) {
        let (from, to) = (edge(index), edge(index + 1));
        // The rare slow ones must not vanish.
        let (left, right, top) = (x_at(from), x_at(to) - 1.0, y_of(100.0 * share).min(BOTTOM - 1.5));
        svg += &format!(r#"<path class="bar c0" d="M{left:.1} {BOTTOM}V{top:.1}H{right:.1}V{BOTTOM}"/>"#);
        let tip = format!("{} to {}: {} ({})", text_at(from), text_at(to), counts[index], percent(share));
        svg += &hover_area(left, right, &tip);
    }
    let places = limits.iter().map(|(_, value)| (value / low).log(range)).filter(|share| (0.0..=1.0).contains(share));
    svg.extend(places.map(|share| format!(r#"<path class="line limit" d="M{:.1} {TOP}V{BOTTOM}"/>"#, x_at(share))));
    figure("Latency distribution", "", limits, &svg)
}
