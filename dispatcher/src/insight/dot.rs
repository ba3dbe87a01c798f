//! A graph in Graphviz's DOT language.

use super::Graph;
use crate::steps::Cause;

impl Graph {
    /// The graph in Graphviz's DOT language. Edges caused by data are solid, and the others dashed.
    ///
    /// Render it with `dot -Tsvg`.
    pub fn to_dot(&self) -> String {
        let mut dot = String::from(
            "digraph schedule {\n  node [shape=box, style=rounded, fontname=\"sans-serif\"];\n  \
             edge [fontname=\"sans-serif\", fontsize=10];\n",
        );
        for (position, node) in self.nodes.iter().enumerate() {
            dot += &format!("  n{position} [label=\"{}\"];\n", escape(&node.name));
        }
        for edge in &self.edges {
            let lines: Vec<_> =
                edge.causes.iter().map(|cause| escape(&cause.to_string())).collect();
            let has_data = edge.causes.iter().any(|cause| matches!(cause, Cause::Data(_)));
            let (label, style) = (lines.join("\\n"), if has_data { "solid" } else { "dashed" });
            dot +=
                &format!("  n{} -> n{} [label=\"{label}\", style={style}];\n", edge.from, edge.to);
        }
        dot + "}\n"
    }
}

/// Graphviz reads backslash escapes and HTML entities inside a quoted label.
fn escape(name: &str) -> String {
    super::profile::printable(name).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
