//! Macros that are required, assumed or undefined, and options that change what Rust has.

use cl_kernel_tests::macros::*;
use cl_safe::{Buffer, ErrorKind, Result};

use crate::{CONTEXT, queue};

const MACROS: Macros = Macros { count: 2, gain: 0.5 };

#[test]
fn required_macros_reach_the_kernels_and_an_option_is_a_null_pointer() -> Result<()> {
    let (queue, kernels) = (queue(), Kernels::build(&CONTEXT, MACROS)?);
    let (from, mut to) = (queue.upload::<Real>(&[2.0f32, 8.0])?, queue.zeros(2)?);
    let darks: [Option<Buffer<f32>>; 2] = [None, Some(queue.upload(&[1.0, 3.0])?)];
    for (dark, expected) in darks.iter().zip([[4.0, 1.0], [3.0, -2.0]]) {
        let arguments = Amplify { from: &from, dark: &dark.as_ref(), to: &mut Some(&mut to) };
        // SAFETY: each buffer has an element for each work item, and the kernel checks `dark`.
        unsafe { kernels.amplify(&queue, 2, arguments)? };
        assert_eq!(queue.download(&to)?, expected);
    }

    let (fixed, mut given) = (queue.upload(&[0u32, 1, 2, 3, 4])?, queue.zeros::<[i32; 2]>(2)?);
    let arguments = Corner { fixed: &fixed.view_as()?, given: &mut given.view_as_mut()? };
    // SAFETY: both buffers have the first element of their second row.
    unsafe { kernels.corner(&queue, 1, arguments)? };
    assert_eq!(queue.download(&given)?, [[0, 0], [4, 0]]);

    let is_nvidias = cl_tests::device().has_extension("cl_nv_compiler_options");
    match kernels.only_nvidia.kernel() {
        Ok(_) => assert!(is_nvidias),
        Err(error) => assert!(error.is_unsupported() && !is_nvidias, "{error}"),
    }
    Ok(())
}

#[test]
fn a_view_as_another_type_has_to_be_whole_and_aligned() -> Result<()> {
    let numbers = queue().upload(&[0u16, 1, 2, 3, 4, 5])?;
    assert_eq!(queue().download(numbers.slice(2..)?.cast::<[u16; 2]>()?)?, [[2, 3], [4, 5]]);
    for refused in [
        numbers.view_as::<u64>().map(drop),
        numbers.view_as::<()>().map(drop),
        numbers.slice(1..5)?.cast::<[u16; 2]>().map(drop),
    ] {
        assert!(matches!(refused.unwrap_err().kind(), ErrorKind::InvalidInput { .. }));
    }
    Ok(())
}

#[test]
fn an_option_that_changes_what_rust_has_is_refused_by_name() -> Result<()> {
    assert_eq!((SIDE, AREA, TENTH, ALL_BITS, ENDLESS), (4, 16, 0.1, u32::MAX, f32::INFINITY));
    assert!(NO_SIGN.is_sign_negative());
    Kernels::build_with(&CONTEXT, MACROS, "-DSIDE=4 -Werror -w")?;
    for (options, name) in [
        ("-DSIDE=8", "the kernel `corner`"),
        ("-w -DWITH_FLAG", "the type `Shape`"),
        ("-D COUNT=3", "the macro COUNT"),
    ] {
        let error = Kernels::build_with(&CONTEXT, MACROS, options).unwrap_err();
        assert!(error.to_string().contains(name), "{options}: {error}");
    }
    // A device without doubles rounds `TENTH` whatever the options are.
    let rounded = Kernels::build_with(&CONTEXT, MACROS, "-cl-single-precision-constant");
    let is_refused = rounded.is_err_and(|error| error.to_string().contains("`TENTH`"));
    assert_eq!(is_refused, cl_tests::device().has_extension("cl_khr_fp64"));
    Ok(())
}
