//! Runs a suite from Rust, with a tool that is a closure. The same lines work inside a `#[test]`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tool_harness::Suite;

#[derive(Deserialize, JsonSchema)]
struct Parcel {
    /// The weight in kilos, e.g. 2
    #[schemars(range(min = 1))]
    kilos: u32,
}

fn main() -> Result<(), tool_harness::Error> {
    let report = Suite::new(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/closure_tool"))
        .tool(
            "shipping_cost",
            "Work out what a parcel costs to send. Use this when the customer asks a price. Returns the price in euros.",
            |parcel: Parcel| match parcel.kilos {
                ..=30 => Ok(json!({"euros": 5 + 2 * parcel.kilos})),
                _ => Err("We take parcels of up to 30 kilos.".to_owned()),
            },
        )
        .run()?;
    report.assert_passed();
    print!("{report}");
    Ok(())
}
