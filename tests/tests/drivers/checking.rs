//! Checked launches find the writes that a kernel must not make.

use std::sync::LazyLock;

use cl_safe::*;

const SOURCE: &str = "
    kernel void poke(global const float *from, global float *to, int at, int in_input) {
        global float *target = in_input ? (global float *)from : to;
        target[at] += 1.0f;
    }
    kernel void copy(global const uchar *from, global uchar *to) {
        to[get_global_id(0)] = from[get_global_id(0)];
    }";

static PROGRAM: LazyLock<Program> = LazyLock::new(|| {
    let context = Context::builder().check_launches(true).build(&[cl_tests::device()]).unwrap();
    context.build(SOURCE).unwrap()
});

fn queue() -> Queue {
    PROGRAM.context().queue(&cl_tests::device()).unwrap()
}

fn poke(
    queue: &Queue,
    from: View<'_, f32>,
    to: ViewMut<'_, f32>,
    at: i32,
    in_input: bool,
) -> Result<()> {
    let mut kernel = PROGRAM.kernel::<(View<f32>, ViewMut<f32>, i32, i32)>("poke")?;
    // SAFETY: the one write lands in a buffer or in its guard zones, which a checked launch provides.
    unsafe { kernel.launch(queue, 1, (from, to, at, in_input.into())) }
}

#[track_caller]
fn assert_stray(result: Result<()>, expected: (&str, isize, usize)) {
    let error = result.unwrap_err();
    let ErrorKind::StrayWrite { argument, element, len, .. } = error.kind() else {
        panic!("{error}")
    };
    assert_eq!((argument.as_str(), *element, *len), expected);
}

fn assert_guarded<P: Placement + Copy>(place: P) -> Result<()> {
    let queue = queue();
    let (from, mut to) = (queue.upload_in(place, &[5.0; 3])?, queue.zeros_in(place, 10)?);
    for at in [10, 11, 4000, -1, -4000] {
        assert_stray(
            poke(&queue, (&from).into(), (&mut to).into(), at, false),
            ("to", at as isize, 10),
        );
    }
    assert_stray(poke(&queue, (&from).into(), (&mut to).into(), 3, true), ("from", 3, 3));
    poke(&queue, (&from).into(), to.slice_mut(3..)?, 6, false)?;
    assert_eq!(queue.download(to.slice(8..)?)?, [0.0, 1.0]);
    assert_stray(poke(&queue, (&from).into(), to.slice_mut(3..5)?, 2, false), ("to", 2, 2));
    assert_stray(poke(&queue, (&from).into(), (&mut to).into(), 1, true), ("from", 1, 3));
    let mut empty = queue.zeros_in(place, 0)?;
    assert_stray(poke(&queue, (&from).into(), (&mut empty).into(), 0, false), ("to", 0, 0));
    Ok(())
}

#[test]
fn a_stray_write_is_named_in_every_kind_of_memory() -> Result<()> {
    assert_guarded(BufferOptions::new())?;
    for absent in [assert_guarded(SvmKind::Coarse), assert_guarded(UsmKind::Device)] {
        assert!(absent.as_ref().err().is_none_or(Error::is_unsupported), "{absent:?}");
    }
    Ok(())
}

#[test]
fn the_error_says_which_kernel_wrote_where() -> Result<()> {
    let queue = queue();
    let (from, mut to) = (queue.zeros(4)?, queue.zeros(4)?);
    let past = poke(&queue, (&from).into(), (&mut to).into(), 4, false).unwrap_err();
    assert_eq!(
        past.to_string(),
        "`poke` wrote to element 4 of argument 1 (`to`), which has 4 elements"
    );
    let shared = poke(&queue, (&from).into(), (&mut to).into(), 2, true).unwrap_err();
    assert!(shared.to_string().ends_with("was given with `&` and may only be read"), "{shared}");
    Ok(())
}

#[test]
fn a_copy_from_one_guard_zone_to_another_is_seen() -> Result<()> {
    let (queue, mut copy) = (queue(), PROGRAM.kernel::<(&Buffer<u8>, &mut Buffer<u8>)>("copy")?);
    for len in [6, 7] {
        let (from, mut to) = (queue.zeros(len)?, queue.zeros(len)?);
        // SAFETY: the last work item stays inside the guard zones, which a checked launch provides.
        let launched = unsafe { copy.launch(&queue, len + 1, (&from, &mut to)) };
        assert_stray(launched, ("to", len as isize, len));
    }
    Ok(())
}

#[test]
fn correct_launches_give_the_same_results_in_place_and_behind_a_user_event() -> Result<()> {
    let queue = queue();
    let (mut values, gate) = (queue.zeros(2)?, queue.context().user_event()?);
    // SAFETY: the views are arguments of one launch, whose pointers are not `restrict`.
    let (from, to) = unsafe { values.in_place() };
    poke(&queue, from, to, 1, false)?;
    poke(&queue.after(&[&gate])?, (&queue.zeros(1)?).into(), (&mut values).into(), 1, false)?;
    gate.complete()?;
    assert_eq!(queue.download(&values)?, [0.0, 2.0]);
    Ok(())
}

#[test]
fn a_check_never_waits_for_a_user_event_that_another_thread_has_put_in_its_way() -> Result<()> {
    cl_tests::random_program::run(PROGRAM.context(), 0..2)
}
