//! Gives the columns of `irgym:analysis` as JSON, and reads other spaces.

use irgym_plugin::analysis::{costs, flow, linkage, loops};
use irgym_plugin::{Module, Observer, Options, Result, Space, Value, ValueKind, files, ir};

struct Probe;

impl Observer for Probe {
    fn spaces() -> Vec<Space> {
        let reader = |name, reads: &[&str]| Space::integer_cost(name, "").reading(reads);
        vec![
            Space::new("Facts", "", ValueKind::Json),
            reader("Sum", &["IrInstructionCount", "FlashBytes"]),
            reader("Twice", &["Sum", "Sum"]),
            reader("Hen", &["Egg"]),
            reader("Egg", &["Hen"]),
            reader("Unlisted", &[]),
            reader("Mistyped", &["FlashByte"]),
            reader("Noisy", &["Runtime"]),
            reader("OfBaseline", &["FlashOz"]),
            reader("Borrower", &["Ir2VecSymbolic"]),
            reader("Missed", &[]).per_step(),
            reader("Stepless", &[]),
        ]
    }

    fn observe(module: &Module, space: &str, _: &Options) -> Result<Value> {
        let count = match space {
            "Facts" => return Ok(Value::Json(facts(module))),
            "Sum" => module.number("IrInstructionCount")? + module.number("FlashBytes")?,
            "Twice" => 2.0 * module.number("Sum")?,
            "Borrower" => module.read("Ir2VecSymbolic").and_then(|_| files::entries("."))?.len() as f64,
            "Missed" | "Stepless" => module.remarks().iter().filter(|it| it.kind == "missed").count() as f64,
            _ => module.number("FlashBytes")?,
        };
        Ok(Value::Integer(count as i64))
    }
}

fn facts(module: &Module) -> String {
    let known = |column: Vec<Option<u32>>| column.into_iter().map(|it| it.map_or(-1, i64::from)).collect::<Vec<_>>();
    let (texts, instructions) = (ir::values::texts(), ir::instructions::opcodes().len());
    let attributes = module.attributes().into_iter().map(|all| Vec::from_iter(all.iter().map(|(name, value)| format!("{name}={value}"))));
    let places = module.places().into_iter().map(|it| it.map(|it| format!("{}:{}:{}", it.file, it.line, it.column)));
    let columns = [
        ("functions", format!("{:?}", ir::functions::names())),
        ("block_counts", format!("{:?}", ir::functions::block_counts())),
        ("blocks", format!("{:?}", &texts[instructions..][..flow::loops().len()])),
        ("dominators", format!("{:?}", known(flow::dominators()))),
        ("post_dominators", format!("{:?}", known(flow::post_dominators()))),
        ("loops", format!("{:?}", known(flow::loops()))),
        ("depths", format!("{:?}", flow::loop_depths())),
        ("frequencies", format!("{:?}", flow::frequencies())),
        ("headers", format!("{:?}", loops::headers())),
        ("parents", format!("{:?}", known(loops::parents()))),
        ("trips", format!("{:?}", known(loops::trip_counts()))),
        ("most_trips", format!("{:?}", known(loops::max_trip_counts()))),
        ("throughput", format!("{:?}", known(costs::throughputs()))),
        ("latency", format!("{:?}", known(costs::latencies()))),
        ("code-size", format!("{:?}", known(costs::sizes()))),
        ("linkages", format!("{:?}", linkage::linkages())),
        ("sections", format!("{:?}", linkage::sections())),
        ("taken", format!("{:?}", linkage::address_taken())),
        ("attributes", format!("{:?}", Vec::from_iter(attributes))),
        ("places", format!("{:?}", Vec::from_iter(places.map(Option::unwrap_or_default)))),
    ];
    format!("{{{}}}", columns.map(|(name, column)| format!("{name:?}: {column}")).join(", "))
}

irgym_plugin::export!(Probe);
