//! What a load test measures, and what is made of it. `js/heddle/load/` runs the users and feeds `live`, which fills
//! a [`Results`]. `heddle report` reads the same thing from files, and both end in [`publish`].

mod baseline;
mod distribution;
mod file;
mod html;
mod k6_summary;
mod live;
mod metric;
mod mistakes;
mod publish;
mod render;
mod results;
#[cfg(test)]
mod tests;
mod threshold;
mod timeline;
mod timetable;
mod verdict;

pub use baseline::Baseline;
pub use file::read_results;
pub use live::{BINDINGS, prepare};
pub use publish::{Outputs, publish};
pub use results::Results;
