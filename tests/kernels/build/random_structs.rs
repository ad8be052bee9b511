//! Makes up structs and unions, a kernel that measures them, and Rust that measures their bindings.

use std::fmt::Write;

use fastrand::Rng;

const SCALARS: [&str; 9] =
    ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float"];
/// Records nest no deeper than this, which keeps them small.
const DEEPEST: usize = 3;

/// The two sides of the test. Both list the same figures in the same order.
#[derive(Default)]
pub(crate) struct Sources {
    declarations: String,
    /// For each figure, its expression in OpenCL C and in Rust.
    figures: Vec<(String, String)>,
    /// How deep each record so far nests.
    depths: Vec<usize>,
}

impl Sources {
    pub(crate) fn new(seed: u64, count: usize) -> Self {
        let (mut sources, mut rng) = (Self::default(), Rng::with_seed(seed));
        (0..count).for_each(|_| sources.add_record(&mut rng));
        sources
    }

    pub(crate) fn in_opencl(&self) -> String {
        let stores: String =
            self.figures.iter().map(|figure| format!("*to++ = {};\n", figure.0)).collect();
        format!("{}kernel void measure(global ulong *to) {{\n{stores}}}\n", self.declarations)
    }

    /// An array of each figure's expression in OpenCL C, with its value in Rust.
    pub(crate) fn in_rust(&self) -> String {
        let rows = self.figures.iter().map(|(in_c, in_rust)| format!("({in_c:?}, {in_rust}),\n"));
        format!("[{}]", rows.collect::<String>())
    }

    fn add_record(&mut self, rng: &mut Rng) {
        let (name, is_union) = (format!("R{}", self.depths.len()), rng.u8(..8) == 0);
        let (mut members, mut depth) = (String::new(), 1);
        for field in (0..rng.usize(1..7)).map(|index| format!("f{index}")) {
            let inner =
                rng.choice(0..self.depths.len()).filter(|index| self.depths[*index] < DEEPEST);
            let scalar = SCALARS[rng.usize(..SCALARS.len())];
            let ty = match (rng.u8(..4), inner) {
                (0, Some(inner)) => {
                    depth = depth.max(self.depths[inner] + 1);
                    format!("R{inner}")
                }
                (1, _) => format!("{scalar}{}", [2, 3, 4, 8, 16][rng.usize(..5)]),
                _ => scalar.to_owned(),
            };
            let dimensions = 0..rng.usize(..8).saturating_sub(5);
            let lengths: String = dimensions.map(|_| format!("[{}]", rng.u8(1..4))).collect();
            _ = write!(members, "{ty} {field}{lengths} {}; ", attribute(rng, 12));
            if !is_union {
                let in_c = format!("((global {name} *)0)->{field}");
                let offset = format!("std::mem::offset_of!({name}, {field})");
                let size = format!("size_of_field(|value: {name}| value.{field})");
                self.figures.extend([(format!("(ulong)&{in_c}"), offset)]);
                self.figures.extend([(format!("sizeof({in_c})"), size)]);
            }
        }
        let (keyword, attribute) = (if is_union { "union" } else { "struct" }, attribute(rng, 6));
        _ = writeln!(self.declarations, "typedef {keyword} {attribute} {{ {members}}} {name};");
        _ = writeln!(self.declarations, "kernel void take_{name}(global {name} *items) {{}}");
        self.figures.push((format!("sizeof({name})"), format!("size_of::<{name}>()")));
        self.figures.push((format!("__alignof__({name})"), format!("align_of::<{name}>()")));
        self.depths.push(depth);
    }
}

/// Each of the three kinds of attribute comes once in `odds`.
fn attribute(rng: &mut Rng, odds: u8) -> String {
    let align = 1 << rng.u8(..8);
    match rng.u8(..odds) {
        0 => "__attribute__((packed))".to_owned(),
        1 => format!("__attribute__((aligned({align})))"),
        2 => format!("__attribute__((packed, aligned({align})))"),
        _ => String::new(),
    }
}
