//! The tuned matrix product of the `matmul` example, beside CLBlast's and cuBLAS's.

#[path = "../../../../cl-safe/kernel/examples/matmul/product.rs"]
mod product;

use anyhow::{Result, ensure};
use cl_safe::Tuner;

use crate::Bench;
use crate::blas::{ClBlast, CuBlas};
use crate::timing::{Contender, medians};
use product::{CANDIDATES, tuning};

pub(crate) fn run(bench: &Bench) -> Result<()> {
    let shapes: &[_] = if bench.is_gpu {
        &[[4096; 3], [1000; 3], [4097; 3], [512, 8192, 512]]
    } else {
        &[[256; 3]]
    };
    shapes.iter().try_for_each(|shape| compare(bench, *shape))
}

fn compare(bench: &Bench, shape @ [m, k, n]: [usize; 3]) -> Result<()> {
    // Small whole numbers make every sum exact.
    let (queue, mut random) = (&bench.queue, fastrand::Rng::with_seed(2));
    let [left, right] =
        [m * k, k * n].map(|len| Vec::from_iter((0..len).map(|_| f32::from(random.i8(-3..=3)))));
    let (a, b, mut c, mut theirs) =
        (queue.upload(&left)?, queue.upload(&right)?, queue.zeros(m * n)?, queue.zeros(m * n)?);
    let folder = tempfile::tempdir()?;
    let tuner = Tuner::new(&folder);
    let mut tuned = tuning(&tuner, queue, shape, &a, &b).pick(&c)?;
    println!("{m} x {k} x {n}\n{tuned}");
    ensure!(
        tuning(&tuner, queue, shape, &a, &b).pick(&c)?.trials().is_empty(),
        "the second run has tuned again"
    );
    bench.show(&CANDIDATES[tuned.index()].1(shape, &a, &b, &mut c))?;

    let (clblast, cublas, name) = (
        ClBlast::load(),
        if bench.is_gpu { CuBlas::load(shape, &left, &right)? } else { None },
        tuned.index(),
    );
    let mut ours = |repeats| bench.repeat(repeats, || tuned.run(&mut c));
    let mut with_clblast = |repeats| {
        (0..repeats).try_for_each(|_| {
            clblast
                .iter()
                .try_for_each(|clblast| clblast.multiply(queue, shape, &a, &b, &mut theirs))
        })?;
        Ok(queue.finish()?)
    };
    let mut with_cublas = |repeats| cublas.iter().try_for_each(|cublas| cublas.multiply(repeats));
    let all: [(_, Contender<'_>, _); 3] = [
        ("ours", &mut ours, true),
        ("CLBlast", &mut with_clblast, clblast.is_some()),
        ("cuBLAS", &mut with_cublas, cublas.is_some()),
    ];
    let (names, mut contenders): (Vec<_>, Vec<_>) =
        all.into_iter().filter(|peer| peer.2).map(|peer| (peer.0, peer.1)).unzip();
    let times = medians(&mut contenders)?;

    let product = queue.download(&c)?;
    ensure!(
        product[n + 1] == (0..k).map(|at| left[k + at] * right[at * n + 1]).sum::<f32>(),
        "the product is wrong"
    );
    ensure!(clblast.is_none() || product == queue.download(&theirs)?, "CLBlast's product differs");
    ensure!(
        cublas.map(|cublas| cublas.product()).transpose()?.is_none_or(|theirs| theirs == product),
        "cuBLAS's product differs"
    );
    for (peer, time) in names.iter().zip(&times) {
        println!("{peer:8} {:7.2} TFLOPS", 2e-12 * (m * k * n) as f64 / time);
        match (*peer, m == 4096) {
            ("CLBlast", is_main) if bench.is_gpu => bench.judge(
                "our rate over CLBlast's",
                time / times[0],
                if is_main { -1.3 } else { -1.0 },
            ),
            ("cuBLAS", true) => bench.judge("our rate over cuBLAS's", time / times[0], -0.85),
            _ => {}
        }
    }

    // The whole list is timed again, at length.
    let c = std::cell::RefCell::new(c);
    let can_run = |index: &usize| {
        CANDIDATES[*index].1(shape, &a, &b, &mut c.borrow_mut()).launch(queue).is_ok()
    };
    let (indices, c, a, b) = (Vec::from_iter((0..CANDIDATES.len()).filter(can_run)), &c, &a, &b);
    let time = |&index: &usize| {
        move |repeats| {
            bench.repeat(repeats, || {
                CANDIDATES[index].1(shape, a, b, &mut c.borrow_mut()).launch(queue)
            })
        }
    };
    let times = medians(&mut Vec::from_iter(
        Vec::from_iter(indices.iter().map(time)).iter_mut().map(|time| time as Contender<'_>),
    ))?;
    let picked = indices.iter().position(|index| *index == name).map_or(f64::NAN, |at| times[at]);
    bench.judge(
        "the tuner's pick over the best of its list",
        picked / times.into_iter().fold(f64::MAX, f64::min),
        if bench.is_gpu { 1.03 } else { 1.2 },
    );
    Ok(())
}
