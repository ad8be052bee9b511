//! What small headers become in `cl-safe`: checked wrappers, views and gates.

use crate::fixture::{Fixture, assert_has, squeezed};

/// The small headers, with `declarations` in the extension that is not provisional.
fn declaring(declarations: &str) -> Fixture {
    let fixture = Fixture::new();
    let next = "extern cl_int clGlowACME";
    fixture.edit("headers/CL/cl_ext.h", next, &format!("{declarations}\n{next}"));
    fixture
}

/// A generated file of `cl-safe`, without the white space and commas that depend on line lengths.
fn generated(fixture: &Fixture, name: &str) -> String {
    fixture.code();
    squeezed(&fixture.read(&format!("out/cl-safe/src/generated/{name}.rs")))
}

#[track_caller]
fn assert_code(code: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert_has(code, &[&squeezed(part)]));
}

#[test]
fn a_wrapper_takes_slices_and_gives_a_result() {
    let fixture = declaring(
        "cl_int clDimACME(cl_uint num_lamps, const cl_lamp *lamps, const float *levels, cl_bool now);
        cl_int clFindACME(const char *room, cl_uint num_entries, cl_lamp *lamps, cl_uint *num_lamps);
        cl_device_id clOpenACME(const cl_lamp *lamp, cl_uint *watts, cl_int *errcode_ret);
        void *clAllocACME(size_t size);",
    );
    assert_code(
        &generated(&fixture, "checked/cl_acme_glow"),
        &[
            "fn clDimACME<'a>(&'a self, lamps: &'a [cl_lamp], levels: &'a [f32], now: bool) -> Result<()>",
            r#"let num_lamps = arguments::count(&[("lamps", lamps.len()), ("levels", levels.len())])?;"#,
            "fn clFindACME<'a>(&'a self, room: &str) -> Result<Vec<cl_lamp>>",
            "fn clOpenACME<'a>(&'a self, lamp: Option<&'a cl_lamp>, watts: Option<&'a mut cl_uint>) -> Result<cl_device_id>",
            r#"call::check("clOpenACME", Ok(__status))?; call::non_null("clOpenACME", __value)"#,
            r#"call::non_null("clAllocACME", unsafe"#,
        ],
    );
}

#[test]
fn only_extensions_are_wrapped_and_provisional_ones_need_beta() {
    let fixture = Fixture::new();
    assert_code(
        &generated(&fixture, "checked/cl_acme_flicker"),
        &[r#"#[cfg(feature = "beta")] impl AcmeFlicker {"#],
    );
    let mut wrappers = fixture.output().into_iter().filter(|(name, _)| name.contains("/checked/"));
    assert!(wrappers.all(|(_, code)| !code.contains("clLightLamps")));
}

#[test]
fn an_extensions_query_gives_a_view_unless_an_object_has_its_keys() {
    let fixture = declaring(
        "typedef cl_uint cl_glow_info_acme;
        /* cl_glow_info_acme */
        #define CL_GLOW_DEVICE_ACME 0x4100
        cl_int clGetGlowInfoACME(cl_uint lamp, cl_glow_info_acme param_name,
            size_t param_value_size, void *param_value, size_t *param_value_size_ret);",
    );
    let config = "format = 1\nkeys.clGetGlowInfoACME.CL_GLOW_DEVICE_ACME = 'cl_device_id'\n";
    fixture.configure(config);
    assert_code(
        &generated(&fixture, "checked/cl_acme_glow"),
        &["fn clGetGlowInfoACME<'a>(&'a self, lamp: cl_uint) -> Result<super::GlowAcmeInfo<'a>>"],
    );
    assert_code(&generated(&fixture, "checked/views"), &["view!(GlowAcmeInfo, GLOW_ACME);"]);
    assert_code(
        &generated(&fixture, "keys/glow_acme"),
        &["object = crate::ext::GlowAcmeInfo<'_>", "device_acme: *mut std::ffi::c_void"],
    );

    fixture.configure(&format!("{config}families.clGetGlowInfoACME.object = 'Glow'"));
    let stopped = fixture.run_on_headers("generate");
    stopped.assert(2, &["cl_safe::ext::GlowAcmeInfo::", "now: gone"]);
    fixture.write("out/generator/config/zzz.toml", &stopped.offered_rules("accept_break"));
    assert_code(
        &generated(&fixture, "checked/cl_acme_glow"),
        &["<'a, T: Answer>(&'a self, lamp: cl_uint, param_name: cl_glow_info_acme) -> Result<T>"],
    );
    assert_code(
        &generated(&fixture, "keys/glow_acme"),
        &["object = crate::Glow", "device_acme: crate::Device"],
    );
}

#[test]
fn a_gate_chooses_code_by_what_the_headers_have() {
    let fixture = Fixture::new();
    fixture.configure(
        "format = 1\n[gates]
        present = { function = 'clLightLamps', parameter = 'lamps' }
        reshaped = { function = 'clLightLamps', parameter = 'bulbs' }
        absent = { function = 'clDimLamps' }
        provisional = { function = 'clFlickerACME' }",
    );
    let code = generated(&fixture, "gates");
    let pattern = "(with { $($with:item)* } without { $($without:item)* })";
    for (gate, expansion) in [
        ("present", "$($with)*"),
        ("reshaped", "$($without)*"),
        ("absent", "$($without)*"),
        (
            "provisional",
            r#"$(#[cfg(feature = "beta")] $with)* $(#[cfg(not(feature = "beta"))] $without)*"#,
        ),
    ] {
        assert_code(&code, &[&format!("macro_rules! {gate} {{ {pattern} => {{ {expansion} }};")]);
    }
}
