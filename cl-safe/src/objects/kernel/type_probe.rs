//! Asks a device's compiler what is behind the typedefs and structs that a program's kernels take.
//!
//! Drivers report only the names of such types. So the source is built once more, with a kernel
//! after it that writes each type's size, class and offsets to a buffer. The answers do not depend
//! on any type of Rust's, so one build serves every kernel of the program.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;
use std::sync::Arc;

use crate::foundation::error::{Error, Result};
use crate::objects::memory::Buffer;
use crate::objects::program::{
    Base, Class, DEEPEST_NESTING, Declaration, DeviceMember, DeviceType, DeviceTypes, Origin,
    Outline, Program,
};
use crate::objects::types::SCALARS;

const LENGTHS: [&str; 6] = ["", "2", "3", "4", "8", "16"];
/// The classes that a probe writes, after those of the numbers and vectors.
const BOOL: usize = SCALARS.len() * LENGTHS.len();
const UNION: usize = BOOL + 1;
const OTHER: usize = UNION + 1;
/// This is added to the class of an enum's number.
const ENUM: usize = 256;

/// The name of a kernel, and that of a type which it takes.
type Use = (String, String);

impl Program {
    /// Returns the types on each device, among which is the type `name` that `kernel` takes. Returns
    /// `None` if the program has no source.
    pub(super) fn device_types(
        &self,
        kernel: &str,
        name: &str,
    ) -> Result<Option<Arc<[DeviceTypes]>>> {
        let (mut known, wanted) = (self.probed_types(), [(kernel.to_owned(), name.to_owned())]);
        let has_wanted = |types: &&Arc<[DeviceTypes]>| {
            types.iter().all(|it| it.by_name.contains_key(&wanted[0]))
        };
        if let Some(types) = known.iter().find(has_wanted) {
            return Ok(Some(types.clone()));
        }
        let Some(origin) = self.origin() else { return Ok(None) };
        // One type without a size, or one member that is not what it seems, fails a whole probe.
        let all = if known.is_empty() { uses_in(&self.declarations()?) } else { Vec::new() };
        let attempts = [(&all[..], true), (&wanted, true), (&wanted, false)];
        let mut probed = Err(Error::invalid_input("it has no kernels"));
        for (uses, with_members) in attempts.into_iter().skip(usize::from(all.len() < 2)) {
            probed = probed.or_else(|_| probe(self, origin, uses, with_members));
        }
        let types = probed.map_err(|cause| {
            Error::invalid_input(format!(
                "the type `{name}` of `{kernel}` cannot be checked, because {cause}"
            ))
        })?;
        known.push(types.clone());
        Ok(Some(types))
    }

    /// Probes the types that `kernels` take. One that cannot be probed is refused when it is used.
    #[cfg(feature = "cache")]
    pub(crate) fn probe_every_type(&self, kernels: &BTreeMap<String, Declaration>) {
        uses_in(kernels).iter().for_each(|(kernel, name)| _ = self.device_types(kernel, name));
    }
}

fn uses_in(kernels: &BTreeMap<String, Declaration>) -> Vec<Use> {
    let mut uses = BTreeSet::new();
    for (kernel, declaration) in kernels {
        let names = declaration.parameters.iter().flatten().filter_map(|it| it.type_to_probe());
        uses.extend(names.map(|name| (kernel.clone(), name)));
    }
    Vec::from_iter(uses)
}

fn probe(
    program: &Program,
    origin: &Origin,
    uses: &[Use],
    with_members: bool,
) -> Result<Arc<[DeviceTypes]>> {
    let mut probes: Vec<_> = origin.units().iter().map(|_| None).collect();
    for (kernel, name) in uses {
        let unit = origin.unit_with_kernel(kernel);
        let outline =
            || if with_members { origin.units()[unit].outline() } else { Outline::default() };
        let probe = probes[unit].get_or_insert_with(|| Probe::new(outline()));
        let index = probe.add_parameter_type(name);
        probe.types.by_name.insert((kernel.clone(), name.clone()), index);
    }
    let endings = probes
        .iter()
        .enumerate()
        .map(|(unit, probe)| probe.as_ref().map(|probe| probe.source(unit)).unwrap_or_default());
    let (context, mut all) = (program.context(), Vec::new());
    let probing = origin.build_with_endings(context, &endings.collect::<Vec<_>>())?;
    for device in context.devices() {
        let (queue, mut types) = (context.queue(device)?, DeviceTypes::default());
        for (unit, probe) in probes.iter().enumerate() {
            let Some(probe) = probe else { continue };
            let mut kernel =
                probing.kernel::<(&mut Buffer<u32>,)>(&format!("cl_safe_types_{unit}"))?;
            let mut answers = queue.upload(&vec![0; probe.questions.len()])?;
            // SAFETY: the kernel is the probe's, which writes one element for each question.
            unsafe { kernel.launch(&queue, 1, (&mut answers,))? };
            probe.add_answers(&queue.download(&answers)?, &mut types);
        }
        all.push(types);
    }
    Ok(all.into())
}

/// The questions about the types of one source.
struct Probe {
    outline: Outline,
    /// The types, with the index of a question in place of each size, alignment and offset.
    types: DeviceTypes,
    questions: Vec<String>,
    typedefs: String,
    /// The names that a later macro of the source must not change.
    names: BTreeSet<String>,
    known: HashMap<Base, usize>,
}

impl Probe {
    fn new(outline: Outline) -> Self {
        let (types, questions, typedefs, names, known) = Default::default();
        Self { outline, types, questions, typedefs, names, known }
    }

    /// A `*` in front of `name` says that it is a pointer to the type.
    fn add_parameter_type(&mut self, name: &str) -> usize {
        self.names.extend(name.rsplit(['*', ' ']).next().map(str::to_owned));
        match name.strip_prefix('*') {
            Some(pointer) => {
                self.add_type(&format!("__typeof__(*({pointer})0)"), &Base::Unknown, 0)
            }
            None => self.add_type(name, &Base::Named(name.to_owned()), 0),
        }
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
                it => (format!("(({name} *)0)->{it}"), format!("__builtin_offsetof({name}, {it})")),
            };
            let (offset, size) = (self.ask(offset), self.ask(format!("sizeof({whole})")));
            let element = format!("__typeof__({whole}{})", "[0]".repeat(member.dimensions));
            // Only the same struct is sure to be the same type wherever its name is written.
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
        self.known.extend((*base != Base::Unknown).then(|| (base.clone(), index)));
        index
    }

    fn ask(&mut self, question: String) -> usize {
        self.questions.push(question);
        self.questions.len() - 1
    }

    fn source(&self, unit: usize) -> String {
        let mut text = "\n#line 1 \"cl-safe's check of types\"\n".to_owned();
        for name in self.names.iter().map(String::as_str).chain(SCALARS) {
            _ = writeln!(text, "#undef {name}");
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
        to.by_name
            .extend(self.types.by_name.iter().map(|(name, index)| (name.clone(), first + index)));
        to.types.extend(self.types.types.iter().map(|asked| {
            let members = asked.members.iter().map(|member| DeviceMember {
                offset: answer(member.offset),
                size: answer(member.size),
                element: first + member.element,
                ..member.clone()
            });
            let class = class_of(answer(asked.align + 1));
            DeviceType {
                size: answer(asked.size),
                align: answer(asked.align),
                class,
                members: members.collect(),
            }
        }));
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
        OTHER.. => Class::Other,
    }
}
