//! Decides from comments and markers which extension each part of a header belongs to.
//!
//! In Khronos' headers a section lasts until the next one opens. Vendors are less regular, so there
//! a section also ends wherever the text gives reason to doubt it.

use std::collections::HashSet;
use std::rc::Rc;

use super::lexer::pattern;
use super::{Occurrence, Source};

pattern!(MARKER = r"(?m-u)^[ \t]*#[ \t]*define[ \t]+(cl_([A-Za-z]+)_\w+)[ \t]+1\b");
pattern!(
    BANNER =
        r"(?-u)^[\s/*]*(?:Extension:\s*)?(cl_([A-Za-z]+)_\w+)[ \t]*(?:extension\b|\(\w+\)|[\n*]|$)"
);
pattern!(LISTED_NAME = r"(?m-u)^[ \t/*]*(?:Extension:\s*)?(cl_[A-Za-z]+_\w+)");
pattern!(HEADING = r"(?i-u)^[\s/*!]*extension\s*:");
pattern!(FRAME = r"[*=/#-]{10}");
pattern!(FUNCTION_SUFFIX = r"(?-u)\bcl[A-Z]\w*?[a-z0-9]([A-Z]{2,})(?:_fn)?\s*[()]");

/// The vendors' prefixes, which tell a comment that names an extension from one that names a type.
pub(super) struct Vendors(HashSet<String>);

/// What a comment says about the declarations after it.
pub(super) enum Banner<'a> {
    /// They belong to this extension.
    Extension(&'a str),
    /// They are a new part of a vendor's header, which may belong to one of these extensions.
    Unclear(Vec<&'a str>),
}

/// The state of the section that is open.
#[derive(Default)]
pub(super) struct Section {
    /// How many conditions were around the place where it opened.
    depth: usize,
    /// Whether a marker has opened it, and nothing has been declared since.
    is_just_marked: bool,
}

impl Vendors {
    pub(super) fn of(sources: &[Source]) -> Self {
        let markers = sources.iter().flat_map(|source| MARKER.captures_iter(&source.text));
        let own = sources.iter().filter(|source| source.own_table.is_some());
        let suffixes = own.flat_map(|source| FUNCTION_SUFFIX.captures_iter(&source.text));
        let known = ["khr", "ext", "amd", "arm", "img", "intel", "nv", "qcom"].map(String::from);
        let found = markers
            .map(|marker| marker[2].to_owned())
            .chain(suffixes.map(|suffix| suffix[1].to_lowercase()));
        Self(found.chain(known).collect())
    }

    /// Old headers open some sections with a comment alone.
    pub(super) fn banner<'a>(
        &self,
        comment: &'a str,
        here: &Occurrence,
        is_type: impl Fn(&str) -> bool,
    ) -> Option<Banner<'a>> {
        let found = BANNER.captures(comment).filter(|found| !is_type(&found[1]));
        let named = found
            .as_ref()
            .filter(|found| self.0.contains(&found[2]))
            .and_then(|found| found.get(1));
        if here.own_table.is_none() {
            return named.map(|name| Banner::Extension(name.as_str()));
        }
        let listed =
            LISTED_NAME.captures_iter(comment).filter_map(|found| Some(found.get(1)?.as_str()));
        let mut listed: Vec<_> = listed.filter(|name| !is_type(name)).collect();
        listed.dedup();
        let is_framed = FRAME.is_match(comment) && comment.contains(char::is_alphabetic);
        let says_extension =
            HEADING.is_match(comment) || found.is_some_and(|found| found[0].ends_with("extension"));
        match named {
            Some(name) if listed.len() <= 1 => Some(Banner::Extension(name.as_str())),
            _ => {
                (named.is_some() || is_framed || says_extension).then_some(Banner::Unclear(listed))
            }
        }
    }
}

/// Old headers of Khronos' declare an extension's first items before they name it.
pub(super) fn first_extension(source: &Source) -> Option<Rc<str>> {
    let applies = source.own_table.is_none() && source.name != "cl.h";
    MARKER.captures(&source.text).filter(|_| applies).map(|marker| marker[1].into())
}

impl Section {
    pub(super) fn banner(&mut self, banner: &Banner, depth: usize, here: &mut Occurrence) {
        match banner {
            Banner::Extension(name) => {
                (here.extension, here.candidates) = (Some((*name).into()), Rc::default())
            }
            // A framed comment right after a marker describes that extension.
            Banner::Unclear(names) if names.is_empty() && self.is_just_marked => return,
            Banner::Unclear(names) => {
                (here.extension, here.candidates) =
                    (None, names.iter().map(|name| (*name).to_owned()).collect());
            }
        }
        *self = Self { depth, is_just_marked: false };
    }

    /// Takes note of `#define cl_acme_fans 1`. After several in a row, any of them may be meant.
    pub(super) fn marker(&mut self, name: &str, depth: usize, here: &mut Occurrence) {
        const MOST_CANDIDATES: usize = 16;
        if here.extension.as_deref() == Some(name) {
            // A banner has opened the section, and it lasts as long as the banner's conditions.
        } else if self.is_just_marked && here.own_table.is_some() {
            let earlier = here.extension.take().map(|extension| extension.to_string());
            let all =
                earlier.into_iter().chain(here.candidates.iter().cloned()).chain([name.to_owned()]);
            here.candidates = all.take(MOST_CANDIDATES).collect();
        } else {
            (here.extension, here.candidates, self.depth) =
                (Some(name.into()), Rc::default(), depth);
        }
        self.is_just_marked = true;
    }

    /// Takes note of a declaration or a constant.
    pub(super) fn item(&mut self) {
        self.is_just_marked = false;
    }

    /// A vendor's section ends with the condition that it opened in, unless that holds only its marker.
    pub(super) fn end_of_condition(&mut self, depth: usize, here: &mut Occurrence) {
        if depth < self.depth && here.own_table.is_some() {
            self.depth = depth;
            if !self.is_just_marked {
                (here.extension, here.candidates) = (None, Rc::default());
            }
        }
    }
}
