//! A name that Rust allows means nothing else in OpenCL C.

use cl_kernel::kernel;
use cl_safe::Result;

use crate::assert_agrees;

#[test]
fn variables_may_have_the_names_of_keywords_and_macros() -> Result<()> {
    #[kernel]
    fn kernel(global: &u32, records: &mut u32) {
        let vec_step = 9 / *global;
        let cles_khr_int64 = vec_step + 1;
        let (float4, größe, at) = (cles_khr_int64 * 3, vec_step << 2, vec_step ^ 5);
        *records = vec_step + cles_khr_int64 + float4 + größe + at;
    }

    assert_agrees!(kernel, 1..4);
    Ok(())
}

#[test]
fn constant_arrays_may_have_the_names_of_functions() -> Result<()> {
    #[kernel]
    fn look_up(x: &u32, y: &mut u32) {
        let (step, length, main, look_up_kernel) = ([1, 2], [3, 5], [7, 11], [13, 17]);
        let at = *x as usize;
        *y = step[at] * length[at] * main[at] * look_up_kernel[at];
    }

    assert_agrees!(look_up, 0..2);
    Ok(())
}
