//! Makes up constants, typedefs and structs, some of which differ between targets.

use fastrand::Rng;

const NUMBERS: [&str; 11] = [
    "char",
    "unsigned char",
    "short",
    "unsigned short",
    "int",
    "unsigned int",
    "long",
    "unsigned long",
    "size_t",
    "float",
    "double",
];
const LITERALS: [&str; 11] =
    ["0", "7", "-3", "255u", "1L", "~0UL", "~0u", "0x7FFFFFFF", "0x100000000", "'a'", "(char)200"];

/// What a header or a kernel file has beside plain C.
struct Dialect {
    conditions: &'static [&'static str],
    types: &'static [&'static str],
    values: &'static [&'static str],
    can_align_typedefs: bool,
}

/// Every name is spelled as Rust spells it, so the generator keeps it.
#[derive(Default)]
pub(super) struct Source {
    pub(super) text: String,
    pub(super) names: Vec<String>,
    integers: Vec<String>,
    types: Vec<String>,
}

impl Source {
    pub(super) fn header(seed: u64) -> Self {
        let conditions = &[
            "UINTPTR_MAX == 0xffffffffu",
            "LONG_MAX > 0x7fffffff",
            "defined(__aarch64__) || defined(__arm__)",
            "defined(__i386__)",
            "defined(_WIN64)",
            "defined(__APPLE__)",
        ];
        let (types, values) = (&["long long", "void *"], &["LONG_MAX", "-1LL"]);
        Self::new(seed, &Dialect { conditions, types, values, can_align_typedefs: true })
    }

    pub(super) fn kernels(seed: u64) -> Self {
        let conditions =
            &["defined(cl_khr_fp16)", "__OPENCL_VERSION__ >= 200", "2 > 1", "defined(FAST)"];
        let types = &["float3", "short2"];
        Self::new(seed, &Dialect { conditions, types, values: &["1"], can_align_typedefs: false })
    }

    fn new(seed: u64, dialect: &Dialect) -> Self {
        let (mut source, rng) = (Self::default(), &mut Rng::with_seed(seed));
        for number in 0..60 {
            let kind = rng.u8(..7);
            let name = format!("{}{number}", if kind < 3 { "K" } else { "T" });
            let (one, other) =
                (source.item(kind, &name, dialect, rng), source.item(kind, &name, dialect, rng));
            source.text += &match rng.u8(..4) {
                0 => format!(
                    "#if {}\n{one}\n#else\n{other}\n#endif\n",
                    pick(dialect.conditions, rng)
                ),
                _ => one + "\n",
            };
            match kind {
                0 | 1 => source.integers.push(name.clone()),
                2 => {}
                _ => source.types.push(name.clone()),
            }
            source.names.push(name);
        }
        source
    }

    fn item(&self, kind: u8, name: &str, dialect: &Dialect, rng: &mut Rng) -> String {
        match kind {
            0 => format!("#define {name} {}", self.integer(2, dialect, rng)),
            1 => format!("enum {{ {name} = {} & 0xFFFF }};", self.integer(1, dialect, rng)),
            2 => format!(
                "#define {name} ({}{} / 3)",
                rng.u16(..),
                pick(&[".5f", "e-3f", ".25"], rng)
            ),
            3 if dialect.can_align_typedefs && rng.u8(..3) == 0 => {
                format!("typedef {} {name} {};", pick(&NUMBERS, rng), alignment(rng))
            }
            3 => format!("typedef {} {name};", pick(&NUMBERS, rng)),
            _ => {
                let members = (0..rng.u8(1..5)).map(|at| {
                    let ty = self.ty(dialect, rng);
                    // C has no arrays of a type that is aligned to more than its size.
                    let length = match rng.u8(..12) {
                        0 | 1 if !self.types.contains(&ty) => format!("[{}]", rng.u8(1..4)),
                        2 if !self.types.contains(&ty) => "[sizeof(long)]".to_owned(),
                        3 if rng.bool() => alignment(rng),
                        _ => String::new(),
                    };
                    format!("{ty} f{at} {length}; ")
                });
                let members: String = members.collect();
                let keyword = pick(
                    &[
                        "struct",
                        "struct",
                        "struct",
                        "struct",
                        "union",
                        "struct __attribute__((packed))",
                    ],
                    rng,
                );
                format!("typedef {keyword} {{ {members}}} {name};")
            }
        }
    }

    fn ty(&self, dialect: &Dialect, rng: &mut Rng) -> String {
        match (rng.u8(..8), rng.choice(&self.types)) {
            (0, Some(earlier)) => earlier.clone(),
            (1, _) => pick(dialect.types, rng),
            _ => pick(&NUMBERS, rng),
        }
    }

    fn integer(&self, depth: u8, dialect: &Dialect, rng: &mut Rng) -> String {
        match (rng.u8(..if depth == 0 { 6 } else { 12 }), rng.choice(&self.integers)) {
            (0, Some(earlier)) => earlier.clone(),
            (1, _) => format!("sizeof({})", self.ty(dialect, rng)),
            (2, _) => pick(dialect.values, rng),
            (6, _) => {
                format!("(({}){})", pick(&NUMBERS[..9], rng), self.integer(depth - 1, dialect, rng))
            }
            (7.., _) => {
                let [left, right] = [(); 2].map(|()| self.integer(depth - 1, dialect, rng));
                format!("({left} {} {right})", pick(&["|", "&", "^", "<", "/ 2 + 1 |"], rng))
            }
            _ => format!("({})", pick(&LITERALS, rng)),
        }
    }
}

fn pick(choices: &[&str], rng: &mut Rng) -> String {
    choices[rng.usize(..choices.len())].to_owned()
}

fn alignment(rng: &mut Rng) -> String {
    format!("__attribute__((aligned({})))", 8 << rng.u8(..3))
}
