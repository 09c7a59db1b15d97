//! Prices orders with rules that are written in JavaScript: `cargo run --release -p heddle-worker --example embed`

use heddle_worker::{Options, Outcome, Script};
use serde_json::json;

const RULES: &str = "
    onmessage = ({ data: { item, price, count } }) => {
      const discount = count >= 10 ? 0.1 : 0;
      postMessage({ item, total: price * count * (1 - discount) });
    };";

pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let script = Script::eval(RULES, Options::default())?;
    for (item, price, count) in [("shuttle", 12, 2), ("bobbin", 3, 20)] {
        script.send(&json!({ "item": item, "price": price, "count": count }));
        let Some(answer) = script.recv() else { break };
        println!("{answer}");
    }
    match script.wait() {
        Outcome::Exited(0) => Ok(()),
        other => Err(format!("the rules ended with {other:?}").into()),
    }
}
