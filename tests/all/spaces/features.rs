//! Autophase and ProGraML, against values recorded from CompilerGym 0.2.5.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};

use super::graph_form::comparable;
use crate::harness::{Folder, assert_says, case, files_in};

fn recorded(module: &str) -> Json {
    serde_json::from_slice(&std::fs::read(module.replace(".ll", ".json")).unwrap()).unwrap()
}

fn rows(list: &Json) -> &[Json] {
    list.as_array().unwrap()
}

#[test]
fn autophase_equals_compilergyms_in_value_and_order() {
    let folder = Folder::new();
    for module in [files_in(&case("features"), "ll"), files_in(&case("spaces"), "ll")].concat() {
        let expected = &recorded(&module)["AutophaseDict"];
        let got = folder.observe(&[&module, "-s", "AutophaseDict", "-s", "Autophase"]);
        assert_eq!(got["AutophaseDict"].to_string(), expected.to_string(), "{module}");
        assert_eq!(got["Autophase"], expected.as_object().unwrap().values().cloned().collect::<Json>());
    }
}

#[test]
fn autophase_counts_the_size_that_a_lifetime_marker_had_in_llvm_10() {
    let folder = Folder::new();
    let module = "define void @f() {\n %byte = alloca i8\n %word = alloca i32\n\
                  call void @llvm.lifetime.start.p0(ptr %byte)\n call void @llvm.lifetime.start.p0(ptr %word)\n\
                  call void @llvm.lifetime.end.p0(ptr %byte)\n ret void\n}";
    let got = &folder.observe(&[&folder.write("marked.ll", module), "-s", "AutophaseDict"])["AutophaseDict"];
    // Each alloca has an `i32 1` too.
    assert_eq!([&got["const64Bit"], &got["const32Bit"], &got["numConstOnes"]], [3, 2, 4]);
}

#[test]
fn the_graph_has_compilergyms_totals() {
    let folder = Folder::new();
    for module in files_in(&case("features"), "ll") {
        let graph = &folder.observe(&[&module, "-s", "Programl"])["Programl"];
        // The totals are of the NetworkX graph, which has one edge for each pair of nodes.
        let pair = |link: &Json| (link["source"].as_u64(), link["target"].as_u64());
        let flows: BTreeMap<_, _> = rows(&graph["links"]).iter().map(|link| (pair(link), &link["flow"])).collect();
        let nodes = |kind: u8| rows(&graph["nodes"]).iter().filter(|node| node["type"] == kind).count();
        let edges = |kind: u8| flows.values().filter(|&&flow| *flow == kind).count();
        let totals = json!({
            "nodes": rows(&graph["nodes"]).len(),
            "edges": flows.len(),
            "nodes_by_type": {"instruction": nodes(0), "variable": nodes(1), "constant": nodes(2), "type": nodes(3)},
            "edges_by_flow": {"control": edges(0), "data": edges(1), "call": edges(2), "type": edges(3)},
        });
        assert_eq!(totals, recorded(&module)["Programl"], "{module}");
    }
}

#[test]
fn the_graph_equals_compilergyms_node_for_node() {
    let folder = Folder::new();
    for module in files_in(&case("spaces"), "ll") {
        let (ours, theirs) = (folder.observe(&[&module, "-s", "ProgramlJson"]), recorded(&module));
        let (ours, theirs) = (&ours["ProgramlJson"], &theirs["ProgramlJson"]);
        for (ours, theirs) in comparable(ours).iter().zip(&comparable(theirs)) {
            assert_eq!(ours, theirs, "{module}");
        }
        assert_eq!(comparable(ours).len(), comparable(theirs).len(), "{module}");
        assert_eq!(ours["graph"]["function"][0], theirs["graph"]["function"][0]);
        for key in ["directed", "multigraph"] {
            assert_eq!(ours[key], theirs[key]);
        }
    }
}

#[test]
fn full_texts_equal_compilergyms_where_no_pointer_is_in_them() {
    let module = case("spaces/corners.ll");
    let texts = |graph: &Json| -> BTreeSet<String> {
        let texts = rows(&graph["ProgramlJson"]["nodes"]).iter().map(|node| node["features"].to_string());
        texts.filter(|text| !text.contains('*') && !text.contains("ptr")).collect()
    };
    let ours = texts(&Folder::new().observe(&[&module, "-s", "ProgramlJson"]));
    assert_eq!(ours, texts(&recorded(&module)));
    assert!(ours.len() > 50);
}

#[test]
fn unnamed_values_and_types_are_numbered_as_in_the_modules_text() {
    let folder = Folder::new();
    let module = "%0 = type { i8 }\n%1 = type { i32, %0 }\n@0 = global %0 zeroinitializer\n\
                  declare void @take(...)\n\
                  define void @f(%1) {\n ret void\n}\n\
                  define void @g(i8, %1) {\n %3 = add i8 %0, %0\n\
                  call void (...) @take(%1 %1, i8 %3, ptr @0, ptr getelementptr (%1, ptr @0, i64 1))\n ret void\n}";
    folder.write("unnamed.ll", module);
    let graph = folder.observe(&["unnamed.ll", "-s", "ProgramlJson"]);
    let data = rows(&graph["ProgramlJson"]["nodes"]).iter().filter(|node| node["type"] != 0);
    assert_eq!(
        data.map(|node| node["features"]["full_text"][0].as_str().unwrap()).collect::<Vec<_>>(),
        ["i8 %3", "i8 %0", "%1 %1", "@0 = global %0 zeroinitializer", "ptr getelementptr (%1, ptr @0, i64 1)"]
    );
}

#[test]
fn the_arrays_hold_the_same_graph_as_the_json() {
    let spaces = ["-s", "ProgramlJson", "-s", "ProgramlArrays", "-s", "ProgramlPyg", "-s", "ProgramlVocabulary"];
    for module in [files_in(&case("features"), "ll"), vec![case("spaces/machine.ll")]].concat() {
        let got = Folder::new().observe(&[&[&*module], &spaces[..]].concat());
        let (graph, arrays, words) = (&got["ProgramlJson"], &got["ProgramlArrays"], rows(&got["ProgramlVocabulary"]));
        let number = |text: &Json| {
            let word = match text.as_str().unwrap() {
                text if text.starts_with('<') => "vector",
                text if text.starts_with("ptr addrspace") => "pointer",
                text => text,
            };
            words.iter().position(|known| known == word).unwrap()
        };
        let node = |node: &Json| json!([node["type"], number(&node["text"]), node["function"], node["block"]]);
        let links = |pick: &dyn Fn(&Json) -> Json| rows(&graph["links"]).iter().map(pick).collect::<Json>();
        assert_eq!(arrays["nodes"], rows(&graph["nodes"]).iter().map(node).collect::<Json>(), "{module}");
        let as_in_json = |edge: &Json| if edge[0] == 0 { json!([0, 0]) } else { edge.clone() };
        let edges: Json = rows(&arrays["edges"]).iter().map(as_in_json).collect();
        assert_eq!(edges, links(&|link| json!([link["flow"], link["position"]])));
        assert_eq!(arrays["edge_links"], links(&|link| json!([link["source"], link["target"]])));

        let index = [links(&|link| link["source"].clone()), links(&|link| link["target"].clone())];
        assert_eq!(
            got["ProgramlPyg"],
            json!({"x": arrays["nodes"], "edge_index": index, "edge_attr": arrays["edges"]})
        );
    }
}

#[test]
fn a_control_edges_position_is_its_successors_index() {
    let folder = Folder::new();
    let module = "define void @f(i32 %x, i1 %c) {\n switch i32 %x, label %c3 [i32 5, label %c2 i32 6, label %c3]\n\
                  c2:\n br i1 %c, label %c3, label %c2\n c3:\n ret void\n}";
    folder.write("arms.ll", module);
    let arrays = &folder.observe(&["arms.ll", "-s", "ProgramlArrays"])["ProgramlArrays"];
    let edges = rows(&arrays["edges"]).iter().zip(rows(&arrays["edge_links"]));
    let control: Json = edges.filter(|(edge, _)| edge[0] == 0).map(|(edge, link)| json!([link, edge[1]])).collect();
    assert_eq!(control, json!([[[1, 3], 0], [[1, 2], 1], [[1, 3], 2], [[2, 3], 0], [[2, 2], 1]]));
    let drawing = folder.irgym(&["observe", "arms.ll", "-s", "ProgramlDot"]).ok();
    assert_says(&drawing, &["1 -> 3 [color=blue, weight=4, label=2]"]);
}

#[test]
fn the_drawing_has_every_node_and_edge_and_keeps_names_as_text() {
    let folder = Folder::new();
    folder.write("odd.ll", "define i32 @\"a\\22]; b\\5CN&lt;\\0A\"(i32 %x) {\n %y = sub i32 7, %x\n ret i32 %y\n}");
    let drawing = folder.irgym(&["observe", "odd.ll", "-s", "ProgramlDot"]).ok();
    assert!(drawing.starts_with("digraph programl {\n") && drawing.ends_with("\n}\n"));
    assert_says(&drawing, &[r#"label="a\"]; b\\N&amp;lt; ";"#, r#"label="sub", tooltip="%y = sub i32 7, %x""#]);
    assert_eq!((drawing.matches("shape=").count(), drawing.matches(" -> ").count()), (6, 7));
}

#[test]
fn an_empty_module_has_no_features_and_one_node() {
    let folder = Folder::new();
    folder.write("empty.ll", "");
    let got = folder.observe(&["empty.ll", "-s", "Autophase", "-s", "ProgramlArrays", "-s", "ProgramlJson"]);
    assert_eq!(got["Autophase"], json!(vec![0; 56]));
    assert_eq!(got["ProgramlArrays"], json!({"nodes": [[0, 1, 0, 0]], "edges": [], "edge_links": []}));
    assert_eq!(got["ProgramlJson"]["links"], json!([]));
}

#[test]
fn a_module_that_passes_have_changed_measures_as_its_copy_does() {
    let folder = Folder::new();
    let spaces = ["-s", "Autophase", "-s", "ProgramlJson"];
    for passes in ["clang<Oz>", "sroa,jump-threading,loop-rotate,simplifycfg,lower-switch"] {
        let program = ["builtin/crc32", "--passes", passes];
        folder.irgym(&[&["opt", "-o", "copy.bc"], &program[..]].concat()).ok();
        let copy = folder.observe(&[&["copy.bc"], &spaces[..]].concat());
        assert_eq!(folder.observe(&[&program[..], &spaces].concat()), copy, "{passes}");
    }
}
