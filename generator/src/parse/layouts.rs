//! Reads clang's sizes, alignments and offsets out of the assertions that bindgen writes.

use std::collections::BTreeMap;

use syn::{Block, Expr, ExprLit, Lit, Stmt};

use crate::model::Layout;

pub(super) fn add(layouts: &mut BTreeMap<String, Layout>, assertions: &Block) {
    for (label, number) in assertions.stmts.iter().filter_map(assertion) {
        let Some((what, subject)) = label.rsplit_once(' ') else { continue };
        let (name, field) = subject.split_once("::").unwrap_or((subject, ""));
        let layout = layouts.entry(name.to_owned()).or_default();
        match what {
            "Size of" => layout.size = number,
            "Alignment of" => layout.align = number,
            _ => _ = layout.offsets.insert(field.to_owned(), number),
        }
    }
}

/// The label and the number of `["Size of a"][size_of::<a>() - 8usize];`.
fn assertion(statement: &Stmt) -> Option<(String, usize)> {
    let Stmt::Expr(Expr::Index(indexing), _) = statement else { return None };
    let (Expr::Array(labels), Expr::Binary(difference)) = (&*indexing.expr, &*indexing.index)
    else {
        return None;
    };
    match (labels.elems.first()?, &*difference.right) {
        (
            Expr::Lit(ExprLit { lit: Lit::Str(label), .. }),
            Expr::Lit(ExprLit { lit: Lit::Int(number), .. }),
        ) => Some((label.value(), number.base10_parse().ok()?)),
        _ => None,
    }
}
