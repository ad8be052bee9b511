//! What small headers become.

use std::fs;

use crate::fixture::{Fixture, assert_has, files};

#[test]
fn constants_get_their_headings_type_and_cs_value() {
    assert_has(
        &Fixture::new().code(),
        &[
            "pub const CL_LAMP_BROKEN: cl_int = -7;",
            "pub const CL_DEVICE_TYPE_HUGE: cl_device_type = 1 << 40;",
            "pub const CL_LAMP_COLOUR_GREEN_ACME: cl_lamp_colour = 0x4000;",
            "pub const CL_LAMP_GAIN: f32 = 1.5;",
            "pub const CL_ACME_GLOW_EXTENSION_NAME: &str = \"cl_acme_glow\";",
            "#[cfg(not(target_pointer_width = \"64\"))] pub const CL_LAMP_ALL: usize = 0xFFFFFFFF;",
            "pub const GREEN_ACME: Self = Self(CL_LAMP_COLOUR_GREEN_ACME);",
            "open_flags!(DeviceType,",
        ],
    );
}

#[test]
fn types_keep_cs_names_and_foreign_ones_get_stand_ins() {
    let code = Fixture::new().code();
    assert_has(
        &code,
        &[
            "pub type cl_device_id = *mut _cl_device_id;",
            "pub device: cl_device_id, }",
            "pub const fn owner(&mut self) -> *mut *mut c_void",
            "pub struct ID3D11Buffer {",
            "pfn_notify: Option<unsafe extern \"system\" fn(user_data: *mut c_void)>",
        ],
    );
    assert!(!code.contains("ID3D10Buffer"));
}

#[test]
fn clangs_layouts_are_asserted_for_both_widths_unless_they_depend_on_long() {
    let fixture = Fixture::new();
    let records =
        "typedef struct _cl_meter { char unit; void *owner; char sign; cl_ulong sum; } cl_meter;
        typedef struct { unsigned long ticks[2]; } cl_clock;
        typedef struct { cl_clock clock; } cl_timer;";
    fixture.edit("headers/CL/cl.h", "/* Others */", records);
    fixture.code();
    let assertions = fixture.read("out/cl-raw/src/generated/assertions.rs");
    assert_has(
        &assertions,
        &[
            "expect(size_of::<cl_lamp>(), 16, 8);",
            "expect(align_of::<cl_meter>(), 8, 8);",
            "expect(offset_of!(cl_meter, owner), 8, 4);",
            "expect(offset_of!(cl_meter, sum), 24, 16);",
        ],
    );
    assert!(!assertions.contains("cl_clock") && !assertions.contains("cl_timer"), "{assertions}");
}

#[test]
fn functions_and_keys_know_their_version_extension_and_roles() {
    assert_has(
        &Fixture::new().code(),
        &[
            "c\"clLightLamps\", Needs::new(&[Need::Version(Version::new(1, 1, 0))])",
            "Role::Array(Type::Record(&layouts::cl_lamp), Length::Parameter(0))",
            "impl AcmeGlow {",
            "#[cfg(feature = \"beta\")] impl AcmeFlicker {",
            ".provisional(Version::new(0, 9, 2), Version::new(0, 9, 2))",
            "0x1055, \"cl_uint\", Type::Unsigned(4), Needs::new(&[Need::Version(Version::new(2, 0, 0))])",
            "pub device_type: values::DeviceType,",
        ],
    );
}

#[test]
fn headers_and_config_as_windows_saves_them_give_the_same_bytes() {
    let fixture = Fixture::new();
    fixture.code();
    let clean = fixture.output();
    fixture.configure("format = 1\n");
    for (name, text) in files(&fixture.path(""))
        .into_iter()
        .filter(|(name, _)| !name.contains("generated") || name.ends_with("names.rs"))
    {
        fixture.write(&name, &format!("\u{feff}{}", text.replace('\n', "\r\n")));
    }
    fixture.run("check --headers headers/CL --out out").assert(0, &["up to date"]);
    fixture.run("generate --headers headers/CL --out again").assert(0, &[]);
    assert_eq!(files(&fixture.path("again")), clean);
}

#[test]
fn outside_text_stays_text() {
    let fixture = Fixture::new();
    fixture.edit("headers/CL/cl_ext.h", "\"cl_acme_glow\"", r#""\"; fn injected() {} //\n""#);
    fixture.configure(
        "format = 1\nkeys.clGetDeviceInfo.CL_DEVICE_MAX_PIPE_ARGS.skip = \"one\\n```\\n<two>\"",
    );
    assert_has(
        &fixture.code(),
        &[r#"&str = "\"; fn injected() {} //\n";"#, r"has no accessor: one \`\`\` \<two\>."],
    );
}

#[test]
fn check_names_each_file_that_has_drifted_and_generate_mends_them() {
    let fixture = Fixture::new();
    fixture.code();
    let generated = fixture.output();
    fixture.edit("out/cl-raw/src/generated/constants/opencl.rs", "-7", "-8");
    fixture.write("out/cl-raw/src/generated/stray.rs", "");
    fs::remove_file(fixture.path("out/cl-safe/src/generated/keys/device.rs")).unwrap();
    fixture.run_on_headers("check").assert(
        1,
        &["constants/opencl.rs differs", "stray.rs is not generated", "device.rs is missing"],
    );
    fixture.code();
    assert_eq!(fixture.output(), generated);
}

#[test]
fn a_key_of_unknown_type_gets_a_constant_and_fails_check_until_it_is_typed() {
    let fixture = Fixture::new();
    fixture.edit(
        "headers/CL/cl.h",
        "#define CL_DEVICE_TYPE 0x1000",
        "#define CL_DEVICE_WATTS 0x7000",
    );
    let code = fixture.code();
    assert!(
        code.contains("pub const CL_DEVICE_WATTS: cl_device_info") && !code.contains("pub watts")
    );
    fixture.run_on_headers("check").assert(1, &["[keys.clGetDeviceInfo]", "CL_DEVICE_WATTS = "]);

    fixture.configure("format = 1\nkeys.clGetDeviceInfo.CL_DEVICE_WATTS = 'cl_lamp_colour[]'");
    assert_has(&fixture.code(), &["pub watts: Vec<values::LampColour>,"]);
    fixture.run_on_headers("check").assert(0, &[]);
}
