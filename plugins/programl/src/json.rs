//! The node-link form, with CompilerGym's keys.

use std::fmt::{self, Display, Write};

use irgym_plugin::ir;

use crate::graph::{Edge, Flow, Graph};
use crate::text::Texts;

pub fn write(graph: &Graph) -> String {
    let mut out = String::new();
    document(&mut out, graph).expect("a string takes any text");
    out
}

/// Written as it goes: a tree of JSON values would take many times the memory of its text.
fn document(out: &mut String, graph: &Graph) -> fmt::Result {
    out.push_str(r#"{"directed":true,"multigraph":true,"graph":{"function":"#);
    list(out, ir::functions::names(), |out, name| write!(out, r#"{{"module":0,"name":{}}}"#, quoted(&name)))?;
    write!(
        out,
        r#","module":[{{"features":{{"llvm_data_layout":[{}],"llvm_target_triple":[{}]}},"name":"-"}}]}},"nodes":"#,
        quoted(&ir::whole::data_layout()),
        quoted(&ir::whole::triple()),
    )?;

    let texts = Texts::read();
    list(out, graph.nodes.iter().enumerate(), |out, (id, node)| {
        write!(out, r#"{{"block":{},"#, node.block)?;
        if let Some(text) = texts.full(node.subject) {
            write!(out, r#""features":{{"full_text":[{}]}},"#, quoted(&text))?;
        }
        let (function, text, number) = (node.function, quoted(texts.short(node.subject)), node.subject.number());
        write!(out, r#""function":{function},"id":{id},"text":{text},"type":{number}}}"#)
    })?;

    // Every key is 0, as in CompilerGym, so NetworkX keeps only the last edge between two nodes.
    out.push_str(r#","links":"#);
    list(out, &graph.edges, |out, &Edge { flow, position, source, target }| {
        // CompilerGym gives every control edge the position 0, and models that were trained on it know no other.
        let position = if matches!(flow, Flow::Control) { 0 } else { position };
        let flow = flow as u8;
        write!(out, r#"{{"flow":{flow},"key":0,"position":{position},"source":{source},"target":{target}}}"#)
    })?;
    out.write_char('}')
}

fn list<T>(
    out: &mut String,
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut String, T) -> fmt::Result,
) -> fmt::Result {
    out.push('[');
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push(',');
        }
        write(out, item)?;
    }
    out.write_char(']')
}

fn quoted(text: &str) -> impl Display + use<> {
    serde_json::to_string(text).expect("any string is JSON")
}
