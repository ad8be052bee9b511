//! Lists the other devices and macro values that a program may be built with.
//!
//! Each scenario changes one thing that the source asks about. That cannot cover every device, and
//! need not: a build confirms each constant and each type, and refuses what no scenario has shown.

use std::collections::{BTreeMap, BTreeSet};

use cl_scanner::words;

use super::compiler::{Compilation, Setup};
use super::probes::Answers;
use super::signatures::ADDRESS_SIZED;
use super::sources::Sources;
use crate::model::kernels::{Program, Records, Required, Type};
use crate::parse::lexer::pattern;

const VERSION: &str = "__OPENCL_VERSION__";
const LANGUAGE: &str = "__OPENCL_C_VERSION__";

/// The names by which a source may ask for doubles.
const DOUBLES: [&str; 3] = ["cl_khr_fp64", "__opencl_c_fp64", "cl_amd_fp64"];
const HALVES: &str = "cl_khr_fp16";

/// A value that is large and odd, so that most expressions of a macro change with it.
const LARGE: u64 = 65_539;

pattern!(EXTENSION = r"(?-u)^(?:cl_[A-Za-z]+_|__opencl_c_)\w+$");
// These tell languages, compilers and options apart, and not devices.
pattern!(
    NOT_OF_DEVICES = r"(?-u)^__(?:has_\w+|is_\w+|cplusplus|clang\w*|llvm__|GNUC\w*|STDC\w*|CUDA\w*|NVCC__|HIP\w*|METAL\w*|SYCL\w*|OPENCL_CPP\w*|FAST_RELAXED_MATH__|FINITE_MATH_ONLY__|INCLUDE_LEVEL__|LINE__|COUNTER__|VA_\w+)$"
);

/// Another way to build a program.
pub(super) struct Scenario {
    pub(super) setup: Setup,
    pub(super) change: Change,
}

/// What a scenario changes.
pub(super) enum Change {
    /// The device lacks this extension, or does not define this macro.
    Lacks(String),
    LacksAll,
    /// The device defines this macro, or has another value for it.
    Has(String),
    NarrowAddresses,
    /// This macro of the build has another value.
    Required(String),
}

/// The macros of devices that the source tests, each with the numbers in its conditions.
pub(super) struct Tested(BTreeMap<String, BTreeSet<u64>>);

impl Change {
    /// What an item depends on if it differs in this scenario.
    pub(super) fn cause(&self) -> String {
        match self {
            Self::Lacks(name) | Self::Has(name) => format!("the device's {name}"),
            Self::LacksAll => "the device's extensions".to_owned(),
            Self::NarrowAddresses => "the width of the device's addresses".to_owned(),
            Self::Required(name) => format!("the macro {name}"),
        }
    }

    /// Whether an error of clang's means that the device's compiler would fail too. A device that
    /// has something more may also have functions that clang lacks.
    pub(super) fn errors_are_real(&self) -> bool {
        matches!(self, Self::Lacks(_) | Self::LacksAll | Self::NarrowAddresses)
    }
}

impl Tested {
    pub(super) fn new(compilation: &Compilation<'_>, sources: &Sources) -> Self {
        let macros = compilation.macros;
        let named = macros.assumed.iter().map(|(name, _)| name);
        let named: BTreeSet<_> = named.chain(macros.required.iter().map(|one| &one.name)).collect();
        let given = macros.defines.iter().map(|(name, _)| name).chain(&macros.undefines);
        let given: BTreeSet<_> = given.map(String::as_str).collect();
        let defines = sources.directives().filter(|(keyword, _)| *keyword == "define");
        let own: BTreeSet<_> = defines.filter_map(|(_, operand)| words(operand).next()).collect();
        let is_of_devices = |name: &str| {
            let is_reserved = name.starts_with("__") || name.starts_with("FP_FAST_FMA");
            EXTENSION.is_match(name)
                || is_reserved && !own.contains(name) && !NOT_OF_DEVICES.is_match(name)
        };
        let always = named.iter().map(|name| name.as_str()).chain([VERSION, LANGUAGE]);
        let always = always.filter(|name| sources.mentions(name) && !given.contains(name));
        let mut tested: BTreeMap<_, BTreeSet<_>> =
            always.map(|name| (name.to_owned(), BTreeSet::new())).collect();
        for (keyword, condition) in sources.directives() {
            if !keyword.starts_with("if") && !keyword.starts_with("elif") {
                continue;
            }
            let numbers = words(condition).map(|word| word.trim_end_matches(['u', 'U', 'l', 'L']));
            let numbers: Vec<u32> = numbers.filter_map(|word| word.parse().ok()).collect();
            for name in words(condition) {
                if tested.contains_key(name) || is_of_devices(name) && !given.contains(name) {
                    let known = tested.entry(name.to_owned()).or_default();
                    known.extend(numbers.iter().copied().map(u64::from));
                }
            }
        }
        Self(tested)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// The scenarios for a program that clang has read as `usual`, with these `answers`.
    pub(super) fn scenarios(
        &self,
        compilation: &Compilation<'_>,
        sources: &Sources,
        (usual, records): (&Program, &Records),
        answers: &Answers<'_>,
    ) -> Vec<Scenario> {
        let (mut all, mut present) = (Vec::new(), Vec::new());
        for (name, numbers) in &self.0 {
            // A condition may ask for a number, or for more than that number.
            let bounds = numbers.iter().flat_map(|number| [*number, number + 1]);
            let mut has = |values: BTreeSet<u64>| {
                all.extend(values.into_iter().map(|value| Scenario {
                    setup: defining(name, &value.to_string()),
                    change: Change::Has(name.clone()),
                }));
            };
            let macros = compilation.macros;
            if let Some(required) = macros.required.iter().find(|one| one.name == *name) {
                all.extend(other_values(required, numbers));
            } else if let Some((_, value)) = macros.assumed.iter().find(|one| one.0 == *name) {
                let least = value.parse().unwrap_or(u64::MAX);
                has(bounds.chain([LARGE]).filter(|value| *value > least).collect());
                all.push(lacking(&[name], Change::Lacks(name.clone())));
            } else if name == VERSION {
                let is_later = |version: &u64| *version > compilation.device_version();
                has(numbers.iter().copied().chain([200, 300]).filter(is_later).collect());
            } else if name == LANGUAGE {
                // Some drivers compile their newest version when they are not told one.
                let setup = Setup { arguments: vec!["-cl-std=CL3.0".into()], ..Setup::default() };
                let scenario = Scenario { setup, change: Change::Has(name.clone()) };
                all.extend(compilation.language.is_none().then_some(scenario));
            } else if answers.is_defined(name) {
                present.push(name.as_str());
            } else {
                has(bounds.chain([1]).collect());
            }
        }
        // A source needs no condition to depend on these two: their types and literals do.
        let is_double = |ty: &Type| matches!(ty, Type::Scalar(scalar) if scalar.in_c == "double");
        let mentions = |stem: &str| {
            ["", "2", "3", "4", "8", "16"]
                .iter()
                .any(|size| sources.mentions(&format!("{stem}{size}")))
        };
        let mut constants = usual.constants.iter().map(|constant| &constant.ty);
        let has_doubles = mentions("double")
            || constants.any(is_double)
            || usual.aliases.iter().any(|alias| is_double(alias.ty.innermost()));
        for (name, is_used) in [(DOUBLES[0], has_doubles), (HALVES, mentions("half"))] {
            present.extend((is_used && !present.contains(&name)).then_some(name));
        }
        all.extend(present.iter().map(|name| lacking(&[name], Change::Lacks((*name).to_owned()))));
        present.retain(|name| EXTENSION.is_match(name));
        if present.len() > 1 {
            all.push(lacking(&present, Change::LacksAll));
        }
        let mut fields = usual.records.iter().flat_map(|id| &records[*id].fields);
        if fields.any(|field| field.is_address)
            || ADDRESS_SIZED.iter().chain(&["sizeof"]).any(|word| sources.mentions(word))
        {
            let setup = Setup { arguments: vec!["--target=spir".into()], ..Setup::default() };
            all.push(Scenario { setup, change: Change::NarrowAddresses });
        }
        all
    }
}

/// Whether `name` is a macro that devices' compilers define, and so none that a build should.
pub(crate) fn is_devices_own(name: &str) -> bool {
    pattern!(
        OWN = r"(?-u)^(?:cl_(?i:khr|ext|altera|amd|apple|arm|clang|img|intel|nv|pocl|qcom|viv)_\w+|__opencl_c_\w+|__(?:NV_|NVPTX|AMD|gfx|GFX|ARM_|SPIR)\w*|__(?:APPLE|CPU|GPU|ENDIAN_LITTLE|EMBEDDED_PROFILE|IMAGE_SUPPORT|OPENCL_VERSION|OPENCL_C_VERSION)__|FP_FAST_FMA\w*)$"
    );
    OWN.is_match(name)
}

fn defining(name: &str, value: &str) -> Setup {
    Setup { prelude: format!("#undef {name}\n#define {name} {value}\n"), ..Setup::default() }
}

/// A device without the macros of `names`, and without the types that they stand for.
fn lacking(names: &[&str], change: Change) -> Scenario {
    let (mut names, mut setup) = (names.to_vec(), Setup::default());
    let mut disable = |features: &str| {
        setup.arguments.extend(["-Xclang".to_owned(), format!("-cl-ext={features}")]);
    };
    let lacks_doubles = names.iter().any(|name| DOUBLES.contains(name));
    match (lacks_doubles, names.contains(&HALVES)) {
        (true, true) => disable("-cl_khr_fp64,-__opencl_c_fp64,-cl_khr_fp16"),
        (true, false) => disable("-cl_khr_fp64,-__opencl_c_fp64"),
        (false, true) => disable("-cl_khr_fp16"),
        (false, false) => {}
    }
    names.extend(DOUBLES.into_iter().filter(|_| lacks_doubles));
    setup.prelude = names.iter().map(|name| format!("#undef {name}\n")).collect();
    Scenario { setup, change }
}

/// Builds in which `required` is not its example, and is on each side of the `numbers` that
/// conditions compare it with.
fn other_values(required: &Required, numbers: &BTreeSet<u64>) -> Vec<Scenario> {
    let around = numbers.iter().flat_map(|number| [number.saturating_sub(1), *number, number + 1]);
    let values: BTreeSet<_> = match required.ty {
        "bool" => [0, 1].into(),
        _ => around.chain([2, 64, LARGE]).collect(),
    };
    let values = values.iter().map(u64::to_string).filter(|value| *value != required.example);
    let scenario = |value: String| Scenario {
        setup: defining(&required.name, &required.literal(&value)),
        change: Change::Required(required.name.clone()),
    };
    values.map(scenario).collect()
}
