//! Asks a device's compiler what is behind the typedefs and structs that a program's kernels take.
//!
//! Drivers report only the names of such types. So the source is built once more, with an added
//! kernel that writes each type's size, class and offsets to a buffer. The answers do not depend on
//! any Rust type, so one build serves every kernel of the program.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::Arc;

use super::type_check::is_padding;
use crate::foundation::error::{Error, Result};
use crate::objects::memory::Buffer;
use crate::objects::program::{
    Base, Class, DEEPEST_NESTING, Declaration, DeviceMember, DeviceType, DeviceTypes, Origin,
    Outline, Program,
};
use crate::objects::types::{Layout, SCALARS};

const LENGTHS: [&str; 6] = ["", "2", "3", "4", "8", "16"];
/// The classes that a probe writes, after those of the numbers and vectors.
const BOOL: usize = SCALARS.len() * LENGTHS.len();
const UNION: usize = BOOL + 1;
const OTHER: usize = UNION + 1;
const VOID: usize = OTHER + 1;
/// The classes after `VOID`.
const HANDLES: [&str; 8] = [
    "sampler_t",
    "queue_t",
    "image1d_t",
    "image1d_array_t",
    "image1d_buffer_t",
    "image2d_t",
    "image2d_array_t",
    "image3d_t",
];
/// This is added to the class of an enum's number.
const ENUM: usize = 256;

/// The name of a kernel, and the name of a type that the kernel takes.
type Use = (String, String);

/// How much a probe asks about each type.
#[derive(Clone, Copy)]
enum Detail<'a> {
    /// The size, the class and the members that the source shows.
    Members,
    /// The size, the class and the members that this Rust type has.
    MembersOf(&'a Layout),
    Size,
    /// Only that the type exists, which is all that `void`, a sampler and an undefined struct
    /// allow.
    Name,
}

/// One type on each device.
pub(super) struct ProbedType(Arc<[DeviceTypes]>, Use);

impl ProbedType {
    pub(super) fn on_each_device(&self) -> impl Iterator<Item = (&DeviceTypes, &DeviceType)> {
        self.0
            .iter()
            .map_while(|types| Some((types, types.types.get(*types.by_name.get(&self.1)?)?)))
    }
}

impl Program {
    /// Returns the type `name` that `kernel` takes, or `None` if the program has no source.
    pub(super) fn device_types(
        &self,
        kernel: &str,
        name: &str,
        in_rust: Option<&Layout>,
    ) -> Result<Option<ProbedType>> {
        let mut known = self.probed_types();
        let find = |known: &[Arc<[DeviceTypes]>], wanted: &Use| {
            let has_wanted = |all: &&Arc<[DeviceTypes]>| {
                all.iter().all(|types| types.by_name.contains_key(wanted))
            };
            known.iter().find(has_wanted).map(|all| ProbedType(all.clone(), wanted.clone()))
        };
        let wanted = (kernel.to_owned(), name.to_owned());
        if let Some(origin) = self.origin() {
            // One type without a size, or one member that the outline has misread, fails a whole
            // probe.
            let all = if known.is_empty() { uses_in(&self.declarations()?) } else { Vec::new() };
            if all.len() > 1
                && let Ok(probed) = probe(self, origin, &all, Detail::Members)
            {
                known.push(probed);
            }
            if find(&known, &wanted).is_none() {
                let with = |detail| probe(self, origin, std::slice::from_ref(&wanted), detail);
                let probed = with(Detail::Members)
                    .or_else(|_| with(Detail::Size))
                    .or_else(|_| with(Detail::Name));
                known.push(probed.map_err(|cause| {
                    Error::invalid_input(format!(
                        "the type `{name}` of `{kernel}` cannot be checked, because {cause}"
                    ))
                })?);
            }
        }
        let Some(probed) = find(&known, &wanted) else { return Ok(None) };

        // Where macros hide a struct's members, the compiler is asked for those that Rust has.
        let is_opaque = |(_, in_c): (_, &DeviceType)| {
            in_c.members.is_empty() && matches!(in_c.class, Class::Other | Class::Union)
        };
        let in_rust = in_rust
            .filter(|layout| !layout.members.is_empty() && probed.on_each_device().all(is_opaque));
        let Some((origin, in_rust)) = self.origin().zip(in_rust) else { return Ok(Some(probed)) };
        let wanted = (kernel.to_owned(), format!("{name}\n{}", in_rust.declaration()));
        if find(&known, &wanted).is_none() {
            let with = |detail| probe(self, origin, std::slice::from_ref(&wanted), detail);
            if let Ok(probed) = with(Detail::MembersOf(in_rust)).or_else(|_| with(Detail::Size)) {
                known.push(probed);
            }
        }
        Ok(find(&known, &wanted).or(Some(probed)))
    }

    /// Probes the types that `kernels` take. A type that cannot be probed is refused when it is
    /// used.
    #[cfg(feature = "cache")]
    pub(crate) fn probe_every_type(&self, kernels: &HashMap<String, Declaration>) {
        uses_in(kernels)
            .iter()
            .for_each(|(kernel, name)| _ = self.device_types(kernel, name, None));
    }
}

fn uses_in(kernels: &HashMap<String, Declaration>) -> Vec<Use> {
    let mut uses = Vec::new();
    for (kernel, declaration) in kernels {
        for parameter in declaration.parameters.as_deref().unwrap_or_default() {
            if let Some(name) = parameter.type_to_probe() {
                uses.push((kernel.clone(), name));
            }
        }
    }
    uses.sort_unstable();
    uses.dedup();
    uses
}

fn probe(
    program: &Program,
    origin: &Origin,
    uses: &[Use],
    detail: Detail<'_>,
) -> Result<Arc<[DeviceTypes]>> {
    origin.check_files()?;
    let (context, mut all) = (program.context(), Vec::new());
    let mut probes = Vec::new();
    probes.resize_with(origin.units().len(), || None);
    for of_one_kernel in uses.chunk_by(|first, second| first.0 == second.0) {
        let unit = origin.unit_with_kernel(context, &of_one_kernel[0].0);
        let probe = probes[unit].get_or_insert_with(|| {
            Probe::new(match detail {
                Detail::Members => origin.units()[unit].outline(),
                Detail::MembersOf(in_rust) => outline_of(in_rust),
                Detail::Size | Detail::Name => Outline::default(),
            })
        });
        for wanted in of_one_kernel {
            if uses.len() > 1 && probe.outline.is_incomplete(&wanted.1) {
                continue;
            }
            let index =
                probe.add_parameter_type(wanted.1.lines().next().unwrap_or_default(), detail);
            probe.types.by_name.insert(wanted.clone(), index);
        }
    }
    let mut endings = Vec::new();
    for (unit, probe) in probes.iter().enumerate() {
        endings.push(probe.as_ref().map_or(String::new(), |probe| probe.source(unit)));
    }
    let probing = origin.build_with_endings(context, &endings)?;
    for device in context.devices() {
        let (queue, mut types) = (context.queue(device)?, DeviceTypes::default());
        for (unit, probe) in probes.iter().enumerate() {
            let Some(probe) = probe else { continue };
            let mut kernel =
                probing.kernel::<(&mut Buffer<u32>,)>(&format!("cl_safe_types_{unit}"))?;
            let mut answers = queue.upload(&vec![0; probe.questions.len().max(1)])?;
            // SAFETY: the kernel is the probe's, which writes one element for each question.
            unsafe { kernel.launch(&queue, 1, (&mut answers,))? };
            probe.add_answers(&queue.download(&answers)?, &mut types);
        }
        all.push(types);
    }
    Ok(all.into())
}

/// Returns the outline of a Rust type without its padding, for which OpenCL C need not have
/// members.
fn outline_of(in_rust: &Layout) -> Outline {
    let (declaration, mut outline) = (in_rust.declaration(), Outline::default());
    outline.add_file(&declaration);
    for word in declaration.split([' ', ';', '[']) {
        if is_padding(word) {
            outline.add_macro(word);
        }
    }
    outline
}

/// The questions about the types of one source.
struct Probe {
    outline: Outline,
    /// The types, with the index of a question in place of each size, alignment and offset.
    types: DeviceTypes,
    questions: Vec<String>,
    typedefs: String,
    /// An `#undef` for each name that a later macro of the source must not change.
    undefined: String,
    known: HashMap<Base, usize>,
}

impl Probe {
    fn new(outline: Outline) -> Self {
        let (types, questions, typedefs, undefined, known) = Default::default();
        Self { outline, types, questions, typedefs, undefined, known }
    }

    fn add_parameter_type(&mut self, name: &str, detail: Detail<'_>) -> usize {
        let word = name.rsplit(['*', '&', ' ']).next().unwrap_or_default();
        _ = writeln!(self.undefined, "#undef {word}");
        if let Some(image) = name.strip_prefix('&') {
            return self.add_unsized(image, format!("CL_SAFE_IMAGE({image})"));
        }
        let pointer = name.strip_prefix('*');
        let in_c = pointer.map_or(name.to_owned(), |pointer| format!("__typeof__(*({pointer})0)"));
        match detail {
            Detail::Name => {
                let name = pointer.unwrap_or(name);
                self.add_unsized(name, format!("CL_SAFE_UNSIZED({name})"))
            }
            Detail::MembersOf(in_rust) => {
                self.add_type(&in_c, &Base::Named(in_rust.name.to_owned()), 0)
            }
            _ => self.add_type(&in_c, &Base::Named(name.to_owned()), 0),
        }
    }

    fn add_unsized(&mut self, in_c: &str, class: String) -> usize {
        _ = writeln!(self.typedefs, "typedef {in_c} cl_safe_type_{};", self.questions.len());
        let (size, align) = (self.ask("0".to_owned()), self.ask("0".to_owned()));
        self.ask(class);
        self.types.types.push(DeviceType { size, align, class: Class::Other, members: Vec::new() });
        self.types.types.len() - 1
    }

    fn add_type(&mut self, in_c: &str, base: &Base, depth: usize) -> usize {
        if let Some(index) = self.known.get(base) {
            return *index;
        }
        let name = format!("cl_safe_type_{}", self.questions.len());
        _ = writeln!(self.typedefs, "typedef {in_c} {name};");
        let size = self.ask(format!("sizeof({name})"));
        let align = self.ask(format!("CL_SAFE_ALIGN({name})"));
        self.ask(format!("CL_SAFE_CLASS({name})"));
        let mut members = Vec::new();
        for member in self.outline.members(base).into_iter().filter(|_| depth < DEEPEST_NESTING) {
            let (whole, offset) = match &*member.name {
                "" => (format!("(*({name} *)0)"), "0".to_owned()),
                field => (
                    format!("(({name} *)0)->{field}"),
                    format!("__builtin_offsetof({name}, {field})"),
                ),
            };
            let (offset, size) = (self.ask(offset), self.ask(format!("sizeof({whole})")));
            let element = format!("__typeof__({whole}{})", "[0]".repeat(member.dimensions));
            // Only a struct's name is sure to mean the same type wherever it is written.
            let is_record = !self.outline.members(&member.base).is_empty();
            let base = if is_record { member.base } else { Base::Unknown };
            let element = self.add_type(&element, &base, depth + 1);
            members.push(DeviceMember {
                name: member.name,
                offset,
                size,
                element,
                overlaps: member.overlaps,
            });
        }
        self.types.types.push(DeviceType { size, align, class: Class::Other, members });
        let index = self.types.types.len() - 1;
        if *base != Base::Unknown {
            self.known.insert(base.clone(), index);
        }
        index
    }

    fn ask(&mut self, question: String) -> usize {
        self.questions.push(question);
        self.questions.len() - 1
    }

    fn source(&self, unit: usize) -> String {
        let mut text = "\n#line 1 \"cl-safe's check of types\"\n".to_owned() + &self.undefined;
        for scalar in &SCALARS {
            for length in &LENGTHS {
                _ = writeln!(text, "#undef {scalar}{length}");
            }
        }
        text += include_str!("type_probe.cl");
        text += &self.typedefs;
        _ = writeln!(
            text,
            "__kernel void cl_safe_types_{unit}(__global unsigned int *cl_safe_to) {{"
        );
        for (index, question) in self.questions.iter().enumerate() {
            _ = writeln!(text, "    cl_safe_to[{index}] = {question};");
        }
        text + "}\n"
    }

    fn add_answers(&self, answers: &[u32], to: &mut DeviceTypes) {
        let (first, answer) = (to.types.len(), |question: usize| answers[question] as usize);
        for (name, index) in &self.types.by_name {
            to.by_name.insert(name.clone(), first + index);
        }
        for mut ty in self.types.types.clone() {
            for member in &mut ty.members {
                (member.offset, member.size) = (answer(member.offset), answer(member.size));
                member.element += first;
            }
            ty.class = class_of(answer(ty.align + 1));
            (ty.size, ty.align) = (answer(ty.size), answer(ty.align));
            to.types.push(ty);
        }
    }
}

fn class_of(answer: usize) -> Class {
    let number =
        |at: usize| format!("{}{}", SCALARS[at / LENGTHS.len()], LENGTHS[at % LENGTHS.len()]);
    match answer {
        ..BOOL => Class::BuiltIn(number(answer)),
        BOOL => Class::BuiltIn("bool".to_owned()),
        UNION => Class::Union,
        _ if (ENUM..ENUM + BOOL).contains(&answer) => Class::Enum(number(answer - ENUM)),
        OTHER => Class::Other,
        VOID => Class::BuiltIn("void".to_owned()),
        _ => HANDLES
            .get(answer - VOID - 1)
            .map_or(Class::Other, |name| Class::BuiltIn((*name).to_owned())),
    }
}
