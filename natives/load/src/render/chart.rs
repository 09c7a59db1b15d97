//! Line charts as inline SVG. Only fixed words and numbers go into them.

use super::quantity;
use crate::metric::Unit;

const WIDTH: f64 = 560.0;
const HEIGHT: f64 = 230.0;
const LEFT: f64 = 58.0;
const RIGHT: f64 = WIDTH - 22.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = HEIGHT - 24.0;
const TICKS: f64 = 5.0;

pub struct Line {
    pub name: &'static str,
    /// One for each span. Where there is none, the line has a gap.
    pub values: Vec<Option<f64>>,
}

/// The round step that divides `range` into at most `TICKS` parts.
fn step_for(range: f64, unit: Unit) -> f64 {
    let is_time = |size: &f64| unit == Unit::Milliseconds && range >= TICKS * size / 2.0;
    let size = [3.6e6, 6e4].into_iter().find(is_time).unwrap_or(1.0);
    let least = range / size / TICKS;
    let power = 10f64.powf(least.log10().floor());
    size * [1.0, 2.0, 5.0].into_iter().map(|factor| factor * power).find(|step| *step >= least).unwrap_or(10.0 * power)
}

/// `spans` are where each value begins and ends, in milliseconds.
pub fn chart(title: &str, unit: Unit, spans: &[(f64, f64)], lines: &[Line]) -> String {
    let highest = lines.iter().flat_map(|line| line.values.iter().flatten().copied()).fold(0.0, f64::max);
    let highest = if highest > 0.0 { highest } else { 1.0 };
    let end = spans.last().map_or(1.0, |span| span.1);
    let (x_step, y_step) = (step_for(end, Unit::Milliseconds), step_for(highest, unit));
    let top = (highest / y_step).ceil() * y_step;
    let x_of = |time: f64| LEFT + (RIGHT - LEFT) * time / end;
    let y_of = |value: f64| BOTTOM - (BOTTOM - TOP) * value / top;
    let ticks =
        |step: f64, limit: f64| (0..=TICKS as u32).map(move |n| f64::from(n) * step).filter(move |at| *at <= limit);

    let mut svg = String::new();
    for value in ticks(y_step, top * 1.001) {
        let (y, text) = (y_of(value), quantity(value, unit));
        svg += &format!(r#"<path class="grid" d="M{LEFT} {y:.1}H{RIGHT}"/>"#);
        svg += &format!(r#"<text x="{}" y="{:.1}" text-anchor="end">{text}</text>"#, LEFT - 8.0, y + 4.0);
    }
    for time in ticks(x_step, end) {
        let text = quantity(time, Unit::Milliseconds);
        svg += &format!(r#"<text x="{:.1}" y="{}" text-anchor="middle">{text}</text>"#, x_of(time), HEIGHT - 6.0);
    }
    for (index, line) in lines.iter().enumerate().rev() {
        let (mut path, mut is_drawing) = (String::new(), false);
        for (value, (from, to)) in line.values.iter().zip(spans) {
            if let Some(value) = value {
                let point = format!("{:.1} {:.1}", x_of((from + to) / 2.0), y_of(*value));
                // A stroke of no length shows a lone value as a dot.
                path += &if is_drawing { format!("L{point}") } else { format!("M{point}h0") };
            }
            is_drawing = value.is_some();
        }
        svg += &format!(r#"<path class="line c{index}" d="{path}"/>"#);
    }
    for (index, &(from, to)) in spans.iter().enumerate() {
        let mut tip = format!("{} to {}", quantity(from, Unit::Milliseconds), quantity(to, Unit::Milliseconds));
        tip.extend(lines.iter().filter_map(|it| Some(format!("\n{}: {}", it.name, quantity(it.values[index]?, unit)))));
        let (x, width, height) = (x_of(from), x_of(to) - x_of(from), BOTTOM - TOP);
        svg +=
            &format!(r#"<rect x="{x:.1}" y="{TOP}" width="{width:.1}" height="{height}"><title>{tip}</title></rect>"#);
    }
    let key = |(index, line): (usize, &Line)| format!(r#"<span class="key c{index}">{}</span>"#, line.name);
    let legend: String = lines.iter().enumerate().map(key).collect();
    format!(
        "<figure><figcaption><b>{title}</b>{legend}</figcaption>\
         <svg viewBox=\"0 0 {WIDTH} {HEIGHT}\" role=\"img\" aria-label=\"{title}\">{svg}</svg></figure>\n"
    )
}
