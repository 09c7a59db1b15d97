//! The values of a trend: exact extremes and sum, and HDR histograms for the percentiles.

use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};

/// Significant digits: percentiles are within 0.1%, 1% or 7%.
pub const FINE: u8 = 3;
pub const COARSE: u8 = 2;
pub const ROUGH: u8 = 1;
/// No count in a file may pass this, so that sums of them cannot overflow.
pub const MAX_COUNT: u64 = 100_000_000_000_000;
const MAX_STEPS: u64 = 1 << 62;

#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub struct Distribution {
    /// How many of the histograms' whole steps make one unit.
    scale: f64,
    sum: f64,
    min: f64,
    max: f64,
    positive: Histogram<u64>,
    negative: Option<Box<Histogram<u64>>>,
    /// As in k6, a percentile may lie between two values.
    pub interpolates: bool,
}

impl Distribution {
    pub fn new(digits: u8, scale: f64) -> Self {
        let positive = Histogram::new(digits).expect("the precision is FINE, COARSE or ROUGH");
        Self {
            scale,
            sum: 0.0,
            min: f64::INFINITY,
            max: f64::NEG_INFINITY,
            positive,
            negative: None,
            interpolates: false,
        }
    }

    #[inline]
    pub fn add(&mut self, value: f64) {
        self.sum += value;
        self.min = self.min.min(value);
        self.max = self.max.max(value);
        self.count_in(value < 0.0, (value.abs() * self.scale + 0.5) as u64, 1);
    }

    #[inline]
    fn count_in(&mut self, is_negative: bool, steps: u64, count: u64) {
        let Self { positive, negative, .. } = self;
        let side: &mut Histogram<u64> = if is_negative {
            negative.get_or_insert_with(|| Box::new(Histogram::new_from(positive)))
        } else {
            positive
        };
        side.record_n(steps.min(MAX_STEPS), count).expect("the histogram resizes itself up to MAX_STEPS");
    }

    pub fn merge(&mut self, other: &Self) {
        self.interpolates |= other.interpolates;
        self.sum += other.sum;
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
        for (is_negative, side) in [(false, Some(&other.positive)), (true, other.negative.as_deref())] {
            for (steps, count) in side.map(buckets).unwrap_or_default() {
                self.count_in(is_negative, steps, count);
            }
        }
    }

    pub fn scale(&self) -> f64 {
        self.scale
    }

    pub fn digits(&self) -> u8 {
        self.positive.sigfig()
    }

    pub fn sum(&self) -> f64 {
        self.sum
    }

    /// How many values there are up to each of the rising `bounds`, after the one before it, and then above them all.
    pub fn counts_between(&self, bounds: &[f64]) -> Vec<u64> {
        let mut counts = vec![0; bounds.len() + 1];
        for (sign, side) in [(1.0, Some(&self.positive)), (-1.0, self.negative.as_deref())] {
            for (steps, count) in side.map(buckets).unwrap_or_default() {
                let value = (sign * steps as f64 / self.scale).max(self.min);
                counts[bounds.partition_point(|bound| *bound < value)] += count;
            }
        }
        counts
    }

    pub fn count(&self) -> u64 {
        self.positive.len() + self.negative.as_ref().map_or(0, |side| side.len())
    }

    pub fn average(&self) -> f64 {
        self.sum / self.count().max(1) as f64
    }

    /// The smallest value that `percent` of all values do not exceed, unless it interpolates. It is 0 if there are none.
    pub fn percentile(&self, percent: f64) -> f64 {
        let count = self.count();
        if count == 0 {
            return 0.0;
        }
        if self.interpolates {
            let place = percent.clamp(0.0, 100.0) * (count - 1) as f64 / 100.0;
            let (below, above) = (self.value_at(place as u64 + 1), self.value_at(place as u64 + 2));
            return below + (above - below) * place.fract();
        }
        // Rounding in the product must not push a whole rank up by one.
        self.value_at((percent * count as f64 / 100.0 * (1.0 - 1e-15)).ceil() as u64)
    }

    /// The least value has rank 1.
    fn value_at(&self, rank: u64) -> f64 {
        let count = self.count();
        if rank <= 1 {
            return self.min;
        }
        if rank >= count {
            return self.max;
        }
        let steps = match &self.negative {
            Some(side) if rank <= side.len() => -steps_at(side, side.len() - rank + 1),
            _ => steps_at(&self.positive, rank - (count - self.positive.len())),
        };
        (steps / self.scale).max(self.min).min(self.max)
    }
}

/// Of the values that share a bucket, this gives the roundest, so that samples such as 5 or 0.25 come back unchanged.
fn steps_at(side: &Histogram<u64>, rank: u64) -> f64 {
    let high = side.value_at_quantile((rank as f64 - 0.5) / side.len() as f64);
    let (low, high) = (side.lowest_equivalent(high), side.highest_equivalent(high));
    // Steps of a whole wide bucket would look like noise, so its values are taken to be evenly spread.
    if side.sigfig() == ROUGH {
        let below = low.checked_sub(1).map_or(0, |last| side.count_between(0, last));
        let share = (rank.saturating_sub(below) as f64 - 0.5) / side.count_at(low).max(1) as f64;
        return low as f64 + (high - low) as f64 * share.clamp(0.0, 1.0);
    }
    let rounded = (0..19).rev().map(|zeros| high - high % 10u64.pow(zeros));
    rounded.into_iter().find(|&steps| steps >= low).unwrap_or(high) as f64
}

fn buckets(side: &Histogram<u64>) -> Vec<(u64, u64)> {
    let lowest = |steps| side.lowest_equivalent(steps);
    side.iter_recorded().map(|bucket| (lowest(bucket.value_iterated_to()), bucket.count_at_value())).collect()
}

/// In a file, a histogram is the lowest value and the count of each bucket in use.
#[derive(Serialize, Deserialize)]
struct Stored {
    digits: u8,
    scale: f64,
    sum: f64,
    min: f64,
    max: f64,
    buckets: Vec<(u64, u64)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    negative: Vec<(u64, u64)>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    interpolates: bool,
}

impl From<Distribution> for Stored {
    fn from(from: Distribution) -> Self {
        Self {
            digits: from.positive.sigfig(),
            scale: from.scale,
            sum: from.sum,
            min: from.percentile(0.0),
            max: if from.count() == 0 { 0.0 } else { from.max },
            buckets: buckets(&from.positive),
            negative: from.negative.as_deref().map(buckets).unwrap_or_default(),
            interpolates: from.interpolates,
        }
    }
}

impl TryFrom<Stored> for Distribution {
    type Error = &'static str;

    fn try_from(stored: Stored) -> Result<Self, Self::Error> {
        if !matches!(stored.digits, FINE | COARSE | ROUGH) || stored.scale < 1.0 || stored.min > stored.max {
            return Err("a histogram has an impossible precision or range");
        }
        let mut read = Self { interpolates: stored.interpolates, ..Self::new(stored.digits, stored.scale) };
        for (is_negative, side) in [(false, stored.buckets), (true, stored.negative)] {
            for (steps, count) in side {
                if steps > MAX_STEPS || count == 0 || count > MAX_COUNT - read.count() {
                    return Err("a histogram has an impossible bucket");
                }
                read.count_in(is_negative, steps, count);
            }
        }
        if read.count() > 0 {
            (read.sum, read.min, read.max) = (stored.sum, stored.min, stored.max);
        }
        Ok(read)
    }
}
