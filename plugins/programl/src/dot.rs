//! The graph for Graphviz, with a cluster for each function.

use std::fmt::{self, Display, Write};

use irgym_plugin::ir;

use crate::graph::{Edge, Flow, Graph, Node, Subject};
use crate::text::Texts;

/// A global's text holds its initialiser, which may be a whole table.
const LONGEST_TEXT: usize = 200;

pub fn write(graph: &Graph) -> String {
    let mut out = String::new();
    document(&mut out, graph).expect("a string takes any text");
    out
}

fn document(out: &mut String, graph: &Graph) -> fmt::Result {
    let (texts, names) = (Texts::read(), ir::functions::names());
    let owner = |node: &Node| match node.subject {
        Subject::External | Subject::Constant(_) => None,
        _ => Some(node.function),
    };

    out.push_str("digraph programl {\n  node [style=filled, fontname=monospace];\n");
    let mut ids = 0..;
    for nodes in graph.nodes.chunk_by(|left, right| owner(left) == owner(right)) {
        match owner(&nodes[0]) {
            Some(row) => writeln!(out, "  subgraph cluster_{row} {{\n    label={};", Quoted(&names[row as usize]))?,
            None => out.push_str("  {\n"),
        }
        for (node, id) in nodes.iter().zip(&mut ids) {
            let (shape, colour) = match node.subject {
                Subject::External | Subject::Declaration => ("box", "gray90"),
                Subject::Instruction(_) => ("box", "lightblue"),
                Subject::Result(_) | Subject::Argument(_) => ("ellipse", "mistyrose"),
                Subject::Constant(_) => ("diamond", "lightyellow"),
            };
            let full = texts.full(node.subject).unwrap_or_default();
            let (label, tooltip) = (Quoted(texts.short(node.subject)), Quoted(&full));
            writeln!(out, "    {id} [label={label}, tooltip={tooltip}, shape={shape}, fillcolor={colour}];")?;
        }
        out.push_str("  }\n");
    }

    for &Edge { flow, position, source, target } in &graph.edges {
        write!(out, "  {source} -> {target} ")?;
        match (flow, position) {
            (Flow::Control, 0) => out.push_str("[color=blue, weight=4];\n"),
            (Flow::Control, _) => writeln!(out, "[color=blue, weight=4, label={position}];")?,
            (Flow::Data, 0) => out.push_str("[color=red];\n"),
            (Flow::Data, _) => writeln!(out, "[color=red, label={position}];")?,
            (Flow::Call, _) => out.push_str("[color=darkgreen, style=dashed];\n"),
        }
    }
    out.write_str("}\n")
}

/// A string that Graphviz shows as it is, reading no escape or entity in it.
struct Quoted<'a>(&'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_char('"')?;
        let mut characters = self.0.chars();
        for character in characters.by_ref().take(LONGEST_TEXT) {
            match character {
                '"' | '\\' => write!(out, "\\{character}")?,
                '&' => out.write_str("&amp;")?,
                _ if character.is_control() => out.write_char(' ')?,
                _ => out.write_char(character)?,
            }
        }
        out.write_str(if characters.next().is_some() { "...\"" } else { "\"" })
    }
}
