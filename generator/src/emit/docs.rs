//! The documentation of generated items.

use proc_macro2::TokenStream;
use quote::quote;

use super::tokens::cfg_beta;
use crate::model::{Item, Need};

const SPECIFICATION: &str =
    "https://www.khronos.org/registry/OpenCL/specs/3.0-unified/html/OpenCL_API.html";
const EXTENSIONS: &str = "https://www.khronos.org/registry/OpenCL/";

/// A doc comment with a line for each line of `text`.
pub(super) fn doc(text: &str) -> TokenStream {
    let lines =
        text.lines().map(|line| if line.is_empty() { String::new() } else { format!(" {line}") });
    quote!(#(#[doc = #lines])*)
}

/// Outside text on one line, with nothing in it that Markdown would act on.
pub(super) fn plain(text: &str) -> String {
    let words =
        text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let line = words.collect::<Vec<_>>().join(" ");
    let escaped = line
        .chars()
        .flat_map(|c| "\\`*[]<>#&~|:".contains(c).then_some('\\').into_iter().chain([c]));
    escaped.collect()
}

/// The C name as a link to Khronos' specification if it is there, and what it needs.
pub(super) fn origin<T>(name: &str, item: &Item<T>) -> String {
    let name = item.c_name(name);
    let needs: Vec<_> = (item.needs.iter())
        .map(|need| match need {
            Need::Version(_) => need.to_string(),
            Need::Extension(name) => format!("`{name}`"),
        })
        .collect();
    let link = match item.extension() {
        _ if needs.is_empty() => return format!("`{name}`."),
        _ if item.vendor => String::new(),
        Some(extension) if !extension.starts_with("cl_khr_") => EXTENSIONS.to_owned(),
        _ => format!("{SPECIFICATION}#{name}"),
    };
    let provisional = if item.beta { " (provisional)" } else { "" };
    let name = if link.is_empty() { format!("`{name}`") } else { format!("[`{name}`]({link})") };
    format!("{name}, from {}{provisional}.", needs.join(" or "))
}

/// The doc comment and attributes of an item.
pub(super) fn heading<T>(name: &str, item: &Item<T>) -> TokenStream {
    described(&origin(name, item), item)
}

/// `text` as the doc comment, and the attributes, of an item.
pub(super) fn described<T>(text: &str, item: &Item<T>) -> TokenStream {
    let (doc, cfg_beta) = (doc(text), cfg_beta(item.beta));
    let retired =
        item.retired.then(|| quote!(#[deprecated = "the headers no longer have it in this form"]));
    quote!(#doc #cfg_beta #retired)
}

/// Lets a search for the C name find an item that is called `rust` here.
pub(super) fn alias(c: &str, rust: &str) -> TokenStream {
    if c == rust { TokenStream::new() } else { quote!(#[doc(alias = #c)]) }
}
