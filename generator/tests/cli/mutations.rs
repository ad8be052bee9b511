//! Seeded edits to a header, each of which `diff` has to report, and nothing else.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::Value;

use crate::fixture::Fixture;

/// A declaration before and after, and the entry that the edit makes: name, kind, change, breaking.
type Mutation =
    (&'static str, &'static str, Option<(&'static str, &'static str, &'static str, bool)>);

/// `@` stands for a number that keeps one use apart from another.
const MUTATIONS: &[Mutation] = &[
    ("", "#define CL_N@ 1", Some(("CL_N@", "constant", "added", false))),
    ("#define CL_N@ 1", "", Some(("CL_N@", "constant", "removed", true))),
    ("#define CL_N@ 1", "#define CL_N@ 2", Some(("CL_N@", "constant", "changed", true))),
    ("#define CL_N@ 16", "#define CL_N@ /* the same */ (1 << 4)", None),
    ("", "/* cl_device_info */\n#define CL_K@ 0x7@", Some(("CL_K@", "key", "added", false))),
    ("/* cl_device_info */\n#define CL_K@ 0x7@", "", Some(("CL_K@", "key", "removed", true))),
    ("", "cl_int clF@(void);", Some(("clF@", "function", "added", false))),
    ("cl_int clF@(void);", "", Some(("clF@", "function", "removed", true))),
    (
        "cl_int clF@(cl_uint a);",
        "cl_int clF@(cl_uint b);",
        Some(("clF@", "function", "changed", false)),
    ),
    (
        "cl_int clF@(cl_uint a);",
        "cl_int clF@(uint32_t a);",
        Some(("clF@", "function", "changed", false)),
    ),
    (
        "cl_int clF@(cl_uint a);",
        "cl_int clF@(size_t a);",
        Some(("clF@", "function", "changed", true)),
    ),
    (
        "cl_int clF@(cl_uint a);",
        "cl_int clF@(cl_uint a, void *b);",
        Some(("clF@", "function", "changed", true)),
    ),
    ("cl_int clF@(void);", "void *clF@(void);", Some(("clF@", "function", "changed", true))),
    (
        "cl_int clF@(void (*f)(int a));",
        "cl_int clF@(void (*f)(float a));",
        Some(("clF@", "function", "changed", true)),
    ),
    ("cl_int clF@(cl_uint a);", "extern cl_int\nclF@(\n    cl_uint a );", None),
    ("", "typedef cl_uint cl_t@;", Some(("cl_t@", "type", "added", false))),
    ("typedef cl_uint cl_t@;", "", Some(("cl_t@", "type", "removed", true))),
    (
        "typedef cl_ulong cl_t@;",
        "typedef cl_bitfield cl_t@;",
        Some(("cl_t@", "type", "changed", false)),
    ),
    (
        "typedef cl_uint cl_t@; cl_int clF@(cl_t@ a);",
        "typedef cl_ulong cl_t@; cl_int clF@(cl_t@ a);",
        Some(("cl_t@", "type", "changed", true)),
    ),
    ("", "typedef struct { int a; } cl_s@;", Some(("cl_s@", "type", "added", false))),
    (
        "typedef struct { int a; } cl_s@;",
        "typedef struct { int type, a; } cl_s@;",
        Some(("cl_s@.type", "field", "added", true)),
    ),
    (
        "typedef struct { int a, b; } cl_s@;",
        "typedef struct { int b; } cl_s@;",
        Some(("cl_s@.a", "field", "removed", true)),
    ),
    (
        "typedef struct { int a[2]; } cl_s@;",
        "typedef struct { int a[3]; } cl_s@;",
        Some(("cl_s@.a", "field", "changed", true)),
    ),
    (
        "typedef struct { void *a; } cl_s@;",
        "typedef struct { union { void *a; char *b; }; } cl_s@;",
        Some(("cl_s@.b", "field", "added", false)),
    ),
];

#[test]
fn diff_reports_exactly_the_edits_that_were_made() {
    for seed in 0..8 {
        let mut random = Rng::with_seed(seed);
        // The first round has every kind; small later ones also cover the exit status of 0.
        let chosen: Vec<_> = match seed {
            0 => MUTATIONS.iter().collect(),
            _ => (0..random.usize(1..=1 << seed))
                .map(|_| random.choice(MUTATIONS).unwrap())
                .collect(),
        };
        let (mut old, mut new, mut expected) = (Vec::new(), Vec::new(), BTreeSet::new());
        for (number, (before, after, entry)) in chosen.into_iter().enumerate() {
            let numbered = |text: &str| text.replace('@', &number.to_string());
            old.push(numbered(before));
            new.push(numbered(after));
            expected.extend(entry.map(|(name, kind, change, breaking)| {
                format!("{} {kind} {change} {breaking}", numbered(name))
            }));
        }
        random.shuffle(&mut new);

        let fixture = Fixture::new();
        let header = |declarations: Vec<String>| {
            format!(
                "{}\n\n/* Next */\n{}\n",
                include_str!("cl.h"),
                declarations.join("\n\n/* Next */\n")
            )
        };
        fixture.keep_old_headers();
        fixture.write("old/CL/cl.h", &header(old));
        fixture.write("headers/CL/cl.h", &header(new));
        let run = fixture.run("diff old headers --format json");
        run.assert(expected.iter().any(|entry| entry.ends_with("true")).into(), &[]);

        let report: Value = serde_json::from_str(&run.text).unwrap();
        let entry = |change: &Value| {
            ["name", "kind", "change", "breaking"]
                .map(|field| change[field].to_string().replace('"', ""))
                .join(" ")
        };
        let found: BTreeSet<_> = report["changes"].as_array().unwrap().iter().map(entry).collect();
        assert_eq!(found, expected, "seed {seed}");
    }
}
