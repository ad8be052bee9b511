//! Kernels, known by their declarations. Only `add(global uint *to, uint n)` does anything: it adds
//! `n` to an element for each work item.

use super::program::Program;
use super::*;

const START: &str = "kernel void ";

struct Kernel {
    name: String,
    parameters: Vec<Parameter>,
    has_info: bool,
}

#[derive(Clone)]
struct Parameter {
    /// As in the source: qualifiers, then a type, then a name.
    words: Vec<String>,
    is_sampler: bool,
    value: Option<Value>,
    was_pointer: bool,
}

#[derive(Clone)]
enum Value {
    Bytes(Vec<u8>),
    /// A kernel does not keep it alive.
    /// With the byte that a pointer into it points to.
    Object(Id, usize),
}

entries! { |call, key|
    create clCreateKernel(program: Id, name: *const c_char) { call.kernel(program, &text(name)) }
    status clCreateKernelsInProgram(program: Id, room: u32, to: *mut Id, count: Option<&mut u32>) {
        let source = call.get::<Program>(program)?.source.clone();
        let make = |name| if to.is_null() { Ok(Id::NULL) } else { call.kernel(program, name) };
        list(&names(&source).into_iter().map(make).collect::<Outcome<Vec<_>>>()?, room, to, count);
        Ok(())
    }
    info clGetKernelArgInfo(kernel: Id, index: u32) {
        let has_info = call.get::<Kernel>(kernel)?.has_info;
        let answer = call.parameter(kernel, index)?.answer(key);
        if has_info { answer } else { Err(Status::KERNEL_ARG_INFO_NOT_AVAILABLE) }
    }
    info clGetKernelWorkGroupInfo(kernel: Id, device: &Object) {
        let context = call.take(kernel)?.context;
        call.check_device(context, device)?;
        match key {
            CL_KERNEL_LOCAL_MEM_SIZE => Ok(0u64.into()),
            CL_KERNEL_WORK_GROUP_SIZE => device.answer(CL_DEVICE_MAX_WORK_GROUP_SIZE),
            _ => Err(Status::INVALID_VALUE),
        }
    }
    status clSetKernelArg(kernel: Id, index: u32, size: usize, value: *const u8) {
        let parameter = call.parameter(kernel, index)?.clone();
        let value = if parameter.is_sampler || parameter.space() == CL_KERNEL_ARG_ADDRESS_GLOBAL {
            (size == size_of::<Id>()).then_some(()).ok_or(Status::INVALID_ARG_SIZE)?;
            match value.cast::<Id>().read_unaligned() {
                id if parameter.is_sampler => {
                    call.get::<image::Sampler>(id).map(|_| Value::Object(id, 0))?
                }
                Id::NULL => Value::Bytes(Vec::new()),
                id => call.get::<Memory>(id).map(|_| Value::Object(id, 0))?,
            }
        } else {
            let is_local = parameter.space() == CL_KERNEL_ARG_ADDRESS_LOCAL;
            call.check(size > 0 && is_local == value.is_null(), "a value of another kind")?;
            call.check(size <= 1024, "more than the device has room for")?;
            Value::Bytes(array(value, size).to_vec())
        };
        let is_lost = parameter.was_pointer && call.faults.pointer_arguments_stick;
        call.parameter(kernel, index).map(|parameter| parameter.value = (!is_lost).then_some(value))
    }
    status clSetKernelArgSVMPointer, clSetKernelArgMemPointerINTEL(
        kernel: Id, index: u32, start: *mut u8
    ) {
        let (id, _) = call.allocation(start, 1)?;
        let (_, offset) = call.find(start).unwrap_or_default();
        call.parameter(kernel, index).map(|parameter| {
            (parameter.value, parameter.was_pointer) = (Some(Value::Object(id, offset)), true)
        })
    }
    both clEnqueueNDRangeKernel, clCommandNDRangeKernelKHR(
        kernel: Id, dimensions: u32, offset: *const usize, global: *const usize, local: *const usize
    ) {
        let (global, local) = (array(global, dimensions), array(local, dimensions));
        call.check(!global.contains(&0) && !local.contains(&0), "an empty range or work-group")?;
        let divides = global.iter().zip(local).all(|(global, local)| global % local == 0);
        divides.then_some(()).ok_or(Status::INVALID_WORK_GROUP_SIZE)?;
        call.launch(kernel, array(offset, dimensions).first().map_or(0, |first| *first), global[0])
    }
    // The largest power of two, up to 16, that divides the range.
    status clGetKernelSuggestedLocalWorkSize, clGetKernelSuggestedLocalWorkSizeKHR(
        queue: Id, kernel: Id, dimensions: u32, offset: usize, global: *const usize, to: *mut usize
    ) {
        call.get::<Queue>(queue)?;
        call.arguments(kernel)?;
        let local = array(global, dimensions).iter().map(|size| 1 << size.trailing_zeros().min(4));
        list(&local.collect::<Vec<_>>(), dimensions, to, None);
        Ok(())
    }
}

pub(super) fn names(source: &str) -> Vec<&str> {
    source.split(START).skip(1).filter_map(|rest| rest.split('(').next()).collect()
}

impl Parameter {
    fn new(declaration: &str, source: &str) -> Self {
        let words: Vec<_> =
            declaration.replace(" *", "* ").split_whitespace().map(String::from).collect();
        let is_sampler =
            words[0] == "sampler_t" || source.contains(&format!("typedef sampler_t {};", words[0]));
        Self { words, is_sampler, value: None, was_pointer: false }
    }

    fn has(&self, word: &str) -> bool {
        self.words.iter().any(|known| known.starts_with(word))
    }

    fn space(&self) -> u32 {
        match ["global", "image", "pipe"].iter().any(|word| self.has(word)) {
            true => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            false if self.has("local") => CL_KERNEL_ARG_ADDRESS_LOCAL,
            false => CL_KERNEL_ARG_ADDRESS_PRIVATE,
        }
    }

    fn answer(&self, key: u32) -> Outcome<Answer> {
        let last = self.words.len() - 1;
        Ok(match key {
            CL_KERNEL_ARG_NAME => self.words[last].as_str().into(),
            CL_KERNEL_ARG_TYPE_NAME => self.words[last - 1].as_str().into(),
            CL_KERNEL_ARG_ADDRESS_QUALIFIER => self.space().into(),
            CL_KERNEL_ARG_ACCESS_QUALIFIER if self.has("write_only") => {
                CL_KERNEL_ARG_ACCESS_WRITE_ONLY.into()
            }
            CL_KERNEL_ARG_ACCESS_QUALIFIER => CL_KERNEL_ARG_ACCESS_NONE.into(),
            CL_KERNEL_ARG_TYPE_QUALIFIER if self.has("pipe") => CL_KERNEL_ARG_TYPE_PIPE.into(),
            CL_KERNEL_ARG_TYPE_QUALIFIER if self.has("const") => CL_KERNEL_ARG_TYPE_CONST.into(),
            CL_KERNEL_ARG_TYPE_QUALIFIER => CL_KERNEL_ARG_TYPE_NONE.into(),
            _ => return Err(Status::INVALID_VALUE),
        })
    }
}

impl Call {
    fn kernel(&mut self, program: Id, name: &str) -> Outcome<Id> {
        let Program { source, options, is_executable } = self.get(program)?;
        is_executable.then_some(()).ok_or(Status::INVALID_PROGRAM_EXECUTABLE)?;
        let (_, rest) =
            source.split_once(&format!("{START}{name}(")).ok_or(Status::INVALID_KERNEL_NAME)?;
        let list = rest.split(')').next().unwrap_or_default();
        let parameters: Vec<_> = list
            .split_terminator(',')
            .map(|declaration| Parameter::new(declaration, source))
            .collect();
        let has_info = options.contains("-cl-kernel-arg-info");
        let answers = answers![
            CL_KERNEL_FUNCTION_NAME => name,
            CL_KERNEL_NUM_ARGS => parameters.len() as u32,
            CL_KERNEL_PROGRAM => program,
            CL_KERNEL_CONTEXT => self.entry(program).context,
        ];
        Ok(self.create(Kernel { name: name.to_owned(), parameters, has_info }, answers))
    }

    fn parameter(&mut self, kernel: Id, index: u32) -> Outcome<&mut Parameter> {
        self.get::<Kernel>(kernel)?
            .parameters
            .get_mut(index as usize)
            .ok_or(Status::INVALID_ARG_INDEX)
    }

    fn arguments(&mut self, kernel: Id) -> Outcome<Vec<Value>> {
        let values =
            self.get::<Kernel>(kernel)?.parameters.iter().map(|parameter| parameter.value.clone());
        let values: Vec<_> = values.collect::<Option<_>>().ok_or(Status::INVALID_KERNEL_ARGS)?;
        for value in &values {
            if let Value::Object(id, _) = value {
                self.take(*id)?;
            }
        }
        Ok(values)
    }

    fn launch(&mut self, kernel: Id, first: usize, items: usize) -> Outcome<Work> {
        let values = self.arguments(kernel)?;
        let ("add", [Value::Object(to, offset), Value::Bytes(n)]) =
            (&*self.data::<Kernel>(kernel).name, &values[..])
        else {
            return Ok(Work::nothing(Role::Plain));
        };
        let n = u32::from_ne_bytes(n[..].try_into().map_err(|_| Status::INVALID_ARG_SIZE)?);
        let start = self.range(*to, offset + first * 4, items * 4)?.start.cast::<u32>();
        Ok(Work::new(move |_| {
            // SAFETY: the range is inside memory that the command has, which is aligned.
            let elements = unsafe { std::slice::from_raw_parts_mut(start, items) };
            elements.iter_mut().for_each(|element| *element = element.wrapping_add(n));
            Ok(())
        }))
    }
}
