//! One function serves every variant.

use cl_kernel_tests::variants::{self, Body, Counter, F32, F64, Kernels, Scale, Variant};
use cl_safe::Result;
use cl_safe::types::Vector;

use crate::{CONTEXT, queue};

fn assert_scales<V: Variant<Real: From<f32>>>() -> Result<()> {
    let (queue, kernels) = (queue(), Kernels::<V>::build(&CONTEXT)?);
    let body = Body::<V> { position: Vector::<V::Real, 4>::splat(1.5.into()), mass: V::ONE, id: 7 };
    let (mut bodies, mut counter) = (queue.upload(&[body.into(); 2])?, queue.zeros(1)?);
    // SAFETY: there is a body for each work item, and the counter is changed atomically.
    unsafe {
        kernels.scale(
            &queue,
            2,
            Scale { by: 3.0.into(), bodies: &mut bodies, counter: &mut counter },
        )?
    };
    let scaled: Body<V> = V::Body::into(queue.download(&bodies)?[1]);
    assert_eq!((scaled.position[3], scaled.mass, scaled.id), (6.0.into(), 1.0.into(), 7));
    assert_eq!(queue.download(&counter)?, [Counter { calls: 2 }]);
    Ok(())
}

#[test]
fn a_program_is_generic_over_the_precision() -> Result<()> {
    assert_eq!([size_of::<variants::f32::Body>(), size_of::<variants::f64::Body>()], [32, 64]);
    assert_eq!(variants::F32_2, 32);
    assert_scales::<F32>()?;
    assert_eq!(assert_scales::<F64>().is_ok(), cl_tests::device().has_extension("cl_khr_fp64"));
    Ok(())
}
