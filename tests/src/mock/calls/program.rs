//! Programs. A binary is its device's name and the source, and `#error` fails a build.

use super::*;

const SPIRV_HEADER: [u32; 5] = [0x0723_0203, 0x0001_0000, 0, 1, 0];

#[derive(Clone, Default)]
pub(super) struct Program {
    pub(super) source: String,
    pub(super) options: String,
    pub(super) is_executable: bool,
}

/// A module that the mock takes for SPIR-V of `source`.
pub fn spirv(source: &str) -> Vec<u8> {
    let mut module = [cl_safe::bytemuck::bytes_of(&SPIRV_HEADER), source.as_bytes()].concat();
    module.resize(module.len().next_multiple_of(4), b' ');
    module
}

entries! { |call, key|
    create clCreateProgramWithSource(
        context: Id, count: u32, texts: *const *const c_char, lengths: usize
    ) {
        call.program(context, array(texts, count).iter().map(|source| text(*source)).collect())
    }
    create clCreateProgramWithIL, clCreateProgramWithILKHR(
        context: Id, il: *const u8, size: usize
    ) {
        let source = &array(il, size)[size_of_val(&SPIRV_HEADER)..];
        call.program(context, String::from_utf8_lossy(source).into_owned())
    }
    create clCreateProgramWithBinary(
        context: Id, count: u32, devices: *const &Object, sizes: *const usize,
        starts: *const *const u8, statuses: *mut i32
    ) {
        let mut source = String::new();
        for (at, device) in array(devices, count).iter().enumerate() {
            call.check_device(context, device)?;
            let given = String::from_utf8_lossy(array(*starts.add(at), *sizes.add(at)));
            source = given.strip_prefix(&binary(device, "")).ok_or(Status::INVALID_BINARY)?.into();
        }
        call.program(context, source)
    }
    status clSetProgramSpecializationConstant(program: Id, id: u32, size: usize, value: usize) {
        let has = call.get::<Program>(program)?.source.contains(&format!("SpecId {id}"));
        has.then_some(()).ok_or(Status::INVALID_SPEC_ID)
    }
    status clBuildProgram(
        program: Id, count: u32, devices: usize, options: *const c_char,
        callback: usize, data: usize
    ) {
        let state = call.get::<Program>(program)?;
        (state.options, state.is_executable) = (text(options), state.log().is_empty());
        state.is_executable.then_some(()).ok_or(Status::BUILD_PROGRAM_FAILURE)
    }
    status clCompileProgram(
        program: Id, count: u32, devices: usize, options: *const c_char,
        header_count: u32, headers: *const Id, names: *const *const c_char,
        callback: usize, data: usize
    ) {
        for (header, name) in array(headers, header_count).iter().zip(array(names, header_count)) {
            let header = call.get::<Program>(*header)?.source.clone();
            let source = &mut call.get::<Program>(program)?.source;
            *source = source.replace(&format!("#include \"{}\"", text(*name)), &header);
        }
        let state = call.get::<Program>(program)?;
        state.options = text(options);
        state.log().is_empty().then_some(()).ok_or(Status::COMPILE_PROGRAM_FAILURE)
    }
    // A link that fails gives a program too, for its log. Its status is preset for a fault.
    value clLinkProgram(
        context: Id, device_count: u32, devices: usize, options: *const c_char,
        count: u32, parts: *const Id, callback: usize, data: usize, status: &mut i32
    ) by ({ *status = CL_OUT_OF_RESOURCES; context }) {
        let mut linked = Program::default();
        for part in array(parts, count) {
            let part = call.get::<Program>(*part)?;
            linked.source += &part.source.replace("extern ", "#error undefined: ");
            linked.options += &part.options;
        }
        let has_failed = !linked.log().is_empty();
        *status = if has_failed { CL_LINK_PROGRAM_FAILURE } else { CL_SUCCESS };
        linked.is_executable = !has_failed && !text(options).contains("-create-library");
        let id = call.program(context, String::new())?;
        *call.data(id) = linked;
        Ok(id)
    }
    info clGetProgramBuildInfo(program: Id, device: &Object) {
        let state = call.get::<Program>(program)?.clone();
        let context = call.entry(program).context;
        call.check_device(context, device)?;
        match key {
            CL_PROGRAM_BUILD_LOG => device.answer(key).or_else(|_| Ok(state.log().as_str().into())),
            CL_PROGRAM_BUILD_OPTIONS => Ok(state.options.as_str().into()),
            _ => Err(Status::INVALID_VALUE),
        }
    }
    status clGetProgramInfo(id: Id, key: u32, room: usize, to: *mut u8, size: Option<&mut usize>) {
        let source = call.get::<Program>(id)?.source.clone();
        let binaries: Vec<_> =
            call.devices().iter().map(|device| binary(device, &source)).collect();
        let answer = match key {
            CL_PROGRAM_SOURCE => source.as_str().into(),
            CL_PROGRAM_KERNEL_NAMES => kernel::names(&source).join(";").as_str().into(),
            CL_PROGRAM_BINARY_SIZES => {
                Answer::list(&binaries.iter().map(String::len).collect::<Vec<_>>())
            }
            CL_PROGRAM_BINARIES => {
                let places = array(to.cast::<*mut u8>(), room / size_of::<usize>());
                call.check(places.len() == binaries.len(), "not a pointer for each device")?;
                for (to, binary) in places.iter().zip(binaries) {
                    to.copy_from(binary.as_ptr(), binary.len());
                }
                return Ok(());
            }
            _ => call.answer(id, key)?,
        };
        reply(answer, room, to, size)
    }
}

fn binary(device: &Object, source: &str) -> String {
    let name = device.answer(CL_DEVICE_NAME).map(|name| name.text());
    format!("{}\0{source}", name.unwrap_or_default())
}

impl Program {
    /// Each `#error`, with its line as a `#line 1` before it has it counted.
    fn log(&self) -> String {
        let first =
            self.source.lines().position(|line| line.starts_with("#line 1")).map_or(0, |at| at + 1);
        let error = |(line, text): (usize, &str)| {
            Some(format!("{line}: error:{}\n", text.split_once("#error")?.1))
        };
        (1..).zip(self.source.lines().skip(first)).filter_map(error).collect()
    }
}

impl Call {
    fn program(&mut self, context: Id, source: String) -> Outcome<Id> {
        self.get::<Context>(context)?;
        let answers = [
            (CL_PROGRAM_CONTEXT, context.into()),
            (CL_PROGRAM_DEVICES, self.answer(context, CL_CONTEXT_DEVICES)?),
        ];
        Ok(self.create(Program { source, ..Program::default() }, answers))
    }
}
