//! The load that a scenario was meant to apply.

use serde::{Deserialize, Serialize};

/// For the whole test, of which a shard has its share. Times are in milliseconds.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Timetable {
    pub name: String,
    /// Whether levels are arrivals a millisecond, rather than users.
    pub is_open: bool,
    start_time: f64,
    level: f64,
    stages: Vec<Stage>,
}

#[derive(Serialize, Deserialize)]
struct Stage {
    duration: f64,
    target: f64,
}

impl Timetable {
    /// The sum of the level over the time until this long into the run: in the open model, the arrivals so far.
    pub fn area_until(&self, time: f64) -> f64 {
        let (mut left, mut level, mut area) = (time - self.start_time, self.level, 0.0);
        for &Stage { duration, target } in &self.stages {
            let part = left.min(duration);
            if part > 0.0 {
                area += part * (level + (target - level) * part / duration / 2.0);
            }
            (left, level) = (left - duration, target);
        }
        area
    }
}
