//! Makes names for OpenCL C. No text of a user's reaches the source in any other way.

use std::collections::HashSet;

use crate::trusted::ir::{Scalar, is_function};

/// The words of OpenCL C, and the other names that the printer writes.
const RESERVED: &str = "asm auto bool break case complex const constant continue default do else enum \
    extern false for generic global goto if imaginary inline kernel linux local pipe private quad \
    register restrict return signed sizeof static struct switch true typedef typeof uniform union \
    unix unsigned vec_step void volatile while barrier fmax fmin fmod max min pown printf \
    at failed origin_x origin_y origin_z size_x size_y size_z has_failed record records report";
const RESERVED_STARTS: &str =
    "add_ as_ atom cl_ cles_ convert_ get_ half_ read_ sub_sat t v write_";
const LONGEST: usize = 32;

#[derive(Default)]
pub(super) struct Names(HashSet<String>);

impl Names {
    /// Returns a new name that is like `wanted`.
    pub(super) fn like(&mut self, wanted: &str) -> String {
        let plain = plain(wanted);
        let stem = plain.trim_end_matches(|c: char| c.is_ascii_digit() || c == 'x');
        let has_reserved_start = |start: &str| match plain.strip_prefix(start) {
            // Such are `v12`, which is an unnamed value, and `vload4`.
            Some(rest) if start == "t" => rest.starts_with(|c: char| c.is_ascii_digit()),
            Some(rest) if start == "v" => {
                rest.is_empty()
                    || rest.starts_with(|c: char| c.is_ascii_digit())
                    || rest.starts_with("load")
                    || rest.starts_with("store")
            }
            rest => rest.is_some(),
        };
        let is_reserved = RESERVED.split(' ').any(|word| word == plain)
            || RESERVED_STARTS.split(' ').any(has_reserved_start)
            || Scalar::NUMBERS.map(Scalar::name).contains(&stem)
            || ["half", "bool", "quad"].contains(&stem)
            || is_function(&plain)
            || plain.ends_with("_t");
        let mut name = if is_reserved { format!("{plain}_") } else { plain.clone() };
        if self.0.contains(&name) {
            // Counting from the number of names keeps many repeats from taking quadratic time.
            let numbered = [2, 3, 4]
                .into_iter()
                .chain(self.0.len()..)
                .map(|number| format!("{name}_{number}"));
            name = numbered.clone().find(|numbered| !self.0.contains(numbered)).unwrap_or_default();
        }
        self.0.insert(name.clone());
        name
    }
}

/// Keeps the letters, digits and underscores of ASCII, in lower case as no macro of OpenCL's is.
pub(super) fn plain(wanted: &str) -> String {
    let kept =
        wanted.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_').skip_while(|c| *c == '_');
    let name: String = kept.take(LONGEST).map(|c| c.to_ascii_lowercase()).collect();
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) { name } else { format!("m{name}") }
}
