//! Safe code can call the hidden items in ways that no attribute would. Each unsound way is refused.

use std::cell::Cell;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use cl_kernel::__lang::{self as lang, Branch, Expr, Label, Parameter, assign, constant, tuple};
use cl_kernel::{Deal, Group, Launch};
use cl_safe::{ErrorKind, Result};

use crate::{assert_refused, queue};

/// Launches a kernel whose parameters are those of [`group`] or [`item`].
fn run(record: fn()) -> Result<Vec<u32>> {
    let queue = queue();
    let (x, mut y) = (queue.upload(&[0u32, 5])?, queue.zeros::<u32>(1)?);
    let mut launch = Launch::new("*/ #error \"\n", record, None);
    launch.add_input(&x);
    launch.add_output(&mut y);
    launch.launch(&queue)?;
    drop(launch);
    queue.download(&y)
}

fn buffers() -> (Expr<&'static [u32]>, Expr<u32>) {
    (Parameter("x; }").slice(), Parameter("x").element_mut::<u32>().__deref())
}

fn group() -> (Expr<Group<1, 4>>, Expr<&'static [u32]>, Expr<u32>) {
    let (group, (x, y)) = (Parameter("").group(), buffers());
    (group, x, y)
}

fn item() -> (Expr<&'static [u32]>, Expr<u32>) {
    _ = Parameter("").item::<1>();
    buffers()
}

fn at(x: Expr<&[u32]>, index: usize) -> Expr<u32> {
    x.__at(constant(index))
}

/// Returns what `make` has made in a branch that is not taken.
fn out_of_a_branch<T>(x: Expr<&[u32]>, make: impl FnOnce() -> T) -> T {
    let branch = Branch::begin(at(x, 0).ne(0));
    let made = make();
    _ = branch.end(tuple(()));
    made
}

#[test]
fn no_name_reaches_the_source_as_it_is() -> Result<()> {
    let copy = || {
        let (x, y) = item();
        _ = assign(at(x, 1).__read().__let("y = 1; //", false), y);
    };
    assert_eq!(run(copy)?, [5]);
    Ok(())
}

#[test]
fn nothing_outlives_the_block_that_has_checked_or_filled_it() {
    let cases: [fn(); 6] = [
        || {
            let (x, y) = item();
            _ = assign(out_of_a_branch(x, || at(x, 9)).__read(), y);
        },
        || {
            let (group, x, y) = group();
            let local = out_of_a_branch(x, || group.local(constant(1u32)));
            _ = assign(local.__at(constant(2usize)).__read(), y);
        },
        || {
            let (group, x, _) = group();
            let local = out_of_a_branch(x, || group.local(constant(1u32)));
            _ = group.each(local.blocked::<1>(), |_, _| tuple(()));
        },
        || {
            let (group, x, _) = group();
            let counts = out_of_a_branch(x, || group.atomics::<AtomicU32, 2>());
            _ = group.each(tuple(()), |_, _| {
                counts.__at(constant(0usize)).store(constant(1), lang::Relaxed(Relaxed))
            });
        },
        || {
            let ((group, _, y), escaped) = (group(), Cell::new(None));
            _ = group.each(tuple(()), |item, unit| {
                escaped.set(Some(item.index().__as::<u32>()));
                unit
            });
            _ = assign(escaped.get().unwrap(), y);
        },
        || {
            let ((group, ..), escaped) = (group(), Cell::new(None));
            _ = group.each(group.local(constant(1u32)).__ref_mut(), |_, own| {
                escaped.set(Some(own.__deref()));
                tuple(())
            });
            _ = assign(constant(2), escaped.get().unwrap());
        },
    ];
    cases.into_iter().for_each(|case| assert_refused(run(case), "outside the block"));
}

#[test]
fn what_would_race_or_miss_a_barrier_is_refused() {
    let cases: [(&str, fn()); 8] = [
        ("only for reading", || {
            let x = item().0;
            _ = assign(constant(1), at(x, 0));
        }),
        ("only for reading", || {
            let local = group().0.local(constant(1u32));
            _ = assign(constant(2), local.__at(constant(0usize)));
        }),
        ("the group's variables", || {
            let (group, _, y) = group();
            _ = group.each(tuple(()), |item, _| assign(item.index().__as(), y));
        }),
        ("its other items use", || {
            let group = group().0;
            let local = group.local(constant(1u32));
            _ = group.each(local.__ref_mut(), |_, own| {
                assign(local.__at(constant(0usize)).__read(), own.__deref())
            });
        }),
        ("its other items use", || {
            let group = group().0;
            let local = group.local_array::<u32, 1, 8>(constant(1));
            let deals = (local.deal(constant(Deal::<1, 2>::blocked())), local.striped::<2>());
            _ = group.each(tuple(deals), |_, _| tuple(()));
        }),
        ("cannot leave", || {
            let (group, label) = (group().0, Label::begin_block());
            _ = group.each(tuple(()), |_, unit| {
                label.leave(unit);
                unit
            });
            _ = label.end();
        }),
        ("not inside another", || {
            let group = group().0;
            _ = group.each(tuple(()), |_, unit| group.each(unit, |_, unit| unit));
        }),
        ("only a phase", || {
            let counts = group().0.atomics::<AtomicU32, 2>();
            _ = counts.__at(constant(0usize)).fetch_add(constant(1), lang::Relaxed(Relaxed));
        }),
    ];
    cases.into_iter().for_each(|(reason, case)| assert_refused(run(case), reason));
}

#[test]
fn a_loop_cannot_get_a_step_of_zero() {
    let stand_still = || {
        let (x, y) = item();
        let step = at(x, 0).__as::<usize>();
        let [start, end] = [0usize, 9].map(|bound| Some(constant(bound)));
        let all = lang::range(start, end, false, |[start, end]| start..end);
        let (label, round) = Label::begin_for(out_of_a_branch(x, || all.step_by(step)));
        _ = assign(round.__as(), y);
        label.leave(tuple(()));
        _ = label.end();
    };
    assert!(matches!(run(stand_still).unwrap_err().kind(), ErrorKind::KernelPanic { .. }));
}

#[test]
fn arguments_have_to_be_those_of_the_parameters() -> Result<()> {
    let queue = queue();
    let (words, mut bytes) = (queue.zeros::<u32>(4)?, queue.zeros::<u8>(4)?);
    let start = || {
        let mut launch = Launch::new("idle", || _ = item(), None);
        launch.add_input(&words);
        launch
    };
    let [missing, mut shared, mut narrow, mut value] = [(); 4].map(|()| start());
    shared.add_input(&words);
    narrow.add_output(&mut bytes);
    value.add_value(&0usize);
    assert_refused(shared.launch(&queue), "with `&mut`");
    for launch in [missing, narrow, value] {
        assert_refused(launch.launch(&queue), "not those of its parameters");
    }
    Ok(())
}
