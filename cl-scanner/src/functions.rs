//! Finds the functions that a text shows, and adds `const` to pointers in them.
//!
//! A function that a macro writes is not found, and a macro can hide a bracket. So a compiler has
//! to confirm whatever is concluded from this.

use crate::{Kind, is_in_word, pieces};

/// The words that can stand before a `*` which reads through a pointer.
const BEFORE_EXPRESSION: [&str; 5] = ["return", "else", "do", "sizeof", "vec_step"];
const QUALIFIERS: [&str; 5] = ["const", "volatile", "restrict", "__restrict", "__restrict__"];

/// Goes at the start of a body. C would otherwise let a cast or a call drop a `const`.
const KEEP_CONST: &str = concat!(
    r#" _Pragma("clang diagnostic push")"#,
    r#" _Pragma("clang diagnostic error \"-Wcast-qual\"")"#,
    r#" _Pragma("clang diagnostic error \"-Wincompatible-pointer-types\"")"#,
);
const END_OF_BODY: &str = r#"_Pragma("clang diagnostic pop") "#;

/// A word or a mark, and the byte that it starts at.
type Token<'a> = (usize, &'a str);

/// The definition of a function, or its prototype.
#[derive(Debug, Default)]
pub struct Function<'a> {
    /// Everything from the end of the declaration before it, up to its body or its `;`.
    header: Vec<Token<'a>>,
    /// Empty for a prototype.
    body: Vec<Token<'a>>,
    /// The positions of the body's own braces. It has several pairs if a condition chooses one.
    braces: Vec<usize>,
}

impl<'a> Function<'a> {
    /// The words and marks before its body.
    pub fn header(&self) -> impl Iterator<Item = &'a str> {
        self.header.iter().map(|token| token.1)
    }

    /// The words that a `(` follows. Its name is one of them, and the others are attributes or macros.
    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.header.windows(2).filter(|pair| pair[1].1 == "(").map(|pair| pair[0].1)
    }

    /// Whether it has a body.
    pub fn is_definition(&self) -> bool {
        !self.body.is_empty()
    }

    /// The places where a `const` is missing for the pointer `name` to be one for reading.
    fn places_for_const(&self, name: &str) -> Vec<usize> {
        let mut places = Vec::new();
        // Clang lets `p->xy = 0` pass for a `const` pointer. Without its `const`, the pointer is
        // refused by whoever expects one.
        let mut uses = (0..self.body.len()).filter(|at| self.body[*at].1 == name);
        if uses.any(|at| is_member_assigned(&self.body[at + 1..])) {
            return places;
        }
        for (tokens, is_header) in [(&self.header, true), (&self.body, false)] {
            for at in (0..tokens.len()).filter(|at| tokens[*at].1 == name) {
                let is_array = is_header && tokens.get(at + 1).is_some_and(|next| next.1 == "[");
                let star = tokens[..at].iter().rposition(|token| !QUALIFIERS.contains(&token.1));
                let star = star.filter(|star| tokens[*star].1 == "*");
                let Some(end_of_type) = star.or(is_array.then_some(at)) else { continue };
                let before = tokens[..end_of_type].iter().rev().map(|token| token.1);
                let ty = Vec::from_iter(before.take_while(|word| word.starts_with(is_in_word)));
                let is_known = |word: &&str| *word == "const" || BEFORE_EXPRESSION.contains(word);
                if !ty.is_empty() && !ty.iter().any(is_known) {
                    places.push(tokens[end_of_type].0);
                }
            }
        }
        places
    }
}

/// Whether the tokens that follow a name lead to a member, and then assign to that.
fn is_member_assigned(tokens: &[Token<'_>]) -> bool {
    let (mut depth, mut has_member) = (0usize, false);
    let mut rest = tokens.iter().map(|token| token.1);
    while let Some(token) = rest.next() {
        match (token, rest.clone().next().unwrap_or_default()) {
            ("[", _) => depth += 1,
            ("]", _) if depth > 0 => depth -= 1,
            (")", _) => {}
            _ if depth > 0 => {}
            (".", _) => has_member = rest.next().is_some(),
            ("-", ">") => has_member = rest.nth(1).is_some(),
            ("=", next) => return has_member && next != "=",
            ("<", "<") | (">", ">") => return has_member && rest.nth(1) == Some("="),
            (mark, next) => return has_member && next == "=" && "+-*/%&|^".contains(mark),
        }
    }
    false
}

/// Cuts `text` at the end of each declaration. Those that are no functions have no name to find.
pub fn functions(text: &str) -> Vec<Function<'_>> {
    let (mut all, mut depth) = (vec![Function::default()], 0usize);
    // Each branch of a condition starts at the same depth of braces, and in the same declaration.
    let (mut conditions, mut current) = (Vec::new(), 0);
    for (start, token) in tokens(text) {
        let function = &mut all[current];
        match token {
            "#if" => conditions.push((depth, current)),
            "#else" => (depth, current) = conditions.last().copied().unwrap_or((depth, current)),
            "#endif" => _ = conditions.pop(),
            _ if depth == 0 && token != "{" => function.header.push((start, token)),
            _ => {
                if matches!((token, depth), ("{", 0) | ("}", 1)) {
                    function.braces.push(function.body.len());
                }
                function.body.push((start, token));
                depth = depth + usize::from(token == "{") - usize::from(token == "}");
            }
        }
        // A declaration that starts inside a branch does not go on in the next branch.
        let is_new_branch = matches!(token, "#if" | "#else") && all[current].header.is_empty();
        if depth == 0 && (matches!(token, ";" | "}") || is_new_branch) {
            current = all.len();
            all.push(Function::default());
        }
    }
    all
}

/// Returns `text` with a `const` for each of `pointers`, which are a function's name and the name
/// of one of its parameters or variables. It is then an error in that function to drop a `const`.
/// Every line keeps its number.
pub fn with_const(text: &str, pointers: &[(&str, &str)]) -> String {
    let (mut insertions, mut pointers) = (Vec::new(), pointers.to_vec());
    pointers.sort_unstable();
    for function in if pointers.is_empty() { Vec::new() } else { functions(text) } {
        let own = function.names().flat_map(|name| {
            let first = pointers.partition_point(|pointer| pointer.0 < name);
            pointers[first..].iter().take_while(move |pointer| pointer.0 == name)
        });
        let places = Vec::from_iter(own.flat_map(|(_, name)| function.places_for_const(name)));
        for brace in function.braces.iter().filter(|_| !places.is_empty()) {
            insertions.push(match function.body[*brace] {
                (start, "{") => (start + 1, KEEP_CONST),
                (start, _) => (start, END_OF_BODY),
            });
        }
        insertions.extend(places.into_iter().map(|place| (place, " const ")));
    }
    insertions.sort_by_key(|insertion| insertion.0);
    let (mut changed, mut copied) = (String::new(), 0);
    for (place, insertion) in insertions {
        changed.extend([&text[copied..place], insertion]);
        copied = place;
    }
    changed + &text[copied..]
}

/// The tokens outside comments and literals. Of the directives, only those of conditions are there,
/// as `#if`, `#else` and `#endif`.
fn tokens(text: &str) -> Vec<Token<'_>> {
    let (mut all, mut line) = (Vec::new(), Vec::<Token<'_>>::new());
    for (kind, bytes) in pieces(text.as_bytes()).chain([(Kind::LineEnd, 0..0)]) {
        if kind == Kind::LineEnd {
            match line[..] {
                [(start, "#"), (_, "endif"), ..] => all.push((start, "#endif")),
                [(start, "#"), (_, word), ..] if word.starts_with("if") => all.push((start, "#if")),
                [(start, "#"), (_, word), ..] if word.starts_with("el") => {
                    all.push((start, "#else"))
                }
                [(_, "#"), ..] => {}
                _ => all.append(&mut line),
            }
            line.clear();
        }
        let mut rest = if kind == Kind::Code { &text[bytes.clone()] } else { "" };
        while let Some(first) = rest.chars().next() {
            let word = rest.find(|c| !is_in_word(c)).unwrap_or(rest.len());
            let (token, after) = rest.split_at(word.max(first.len_utf8()));
            if !first.is_whitespace() && first != '\\' {
                line.push((bytes.end - rest.len(), token));
            }
            rest = after;
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changed(text: &str) -> String {
        let text = with_const(text, &[("k", "p"), ("k", "row")]);
        text.replace(KEEP_CONST, "<").replace(END_OF_BODY, ">").replace(" const ", "!")
    }

    #[test]
    fn only_declarations_in_the_named_function_get_a_const() {
        for (text, expected) in [
            (
                "void k(int *p); void l(int *p) { k(p); }",
                "void k(int !*p); void l(int *p) { k(p); }",
            ),
            ("int k(int *restrict p) { return *p; }", "int k(int !*restrict p) {< return *p; >}"),
            ("k(int p[]) { int *row = p; 2 * *p; }", "k(int !p[]) {< int !*row = p; 2 * *p; >}"),
            ("k(int4 *p) { p[i[0]].xy += 1; }", "k(int4 *p) { p[i[0]].xy += 1; }"),
            ("k(int4 *p) { a = p->x == 1; }", "k(int4 !*p) {< a = p->x == 1; >}"),
            ("void k(const int *p) {}", "void k(const int *p) {}"),
            ("#define A k(int *p)\n/* k(int *p) */", "#define A k(int *p)\n/* k(int *p) */"),
        ] {
            assert_eq!(changed(text), expected);
        }
    }

    #[test]
    fn each_branch_of_a_condition_may_open_the_same_brace() {
        let text = "k(int *p) {\n#if A\nif (a) {\n#else\nif (b) {\n#endif\n} }\nl(int *p) {}";
        assert!(changed(text).ends_with("} >}\nl(int *p) {}"));
        let text = "#if A\nk(int *p) {\n#else\nk(long *p) {\n#endif\n}";
        assert_eq!(changed(text), "#if A\nk(int !*p) {<\n#else\nk(long !*p) {<\n#endif\n>}");
    }
}
