//! What the pool and the program cache save.

use cl_safe::{Pool, ProgramCache};

use crate::binding::{Axpy, Binding, Direct, Field, Ours, SOURCE, rows};
use crate::contest::{C, OURS, Sample, contest, time};

const LEN: usize = 4 << 20;
const USES: usize = 20;

/// Gets a buffer, has a kernel write its first element, waits, and lets it go.
fn uses<B: Binding>(binding: &mut B, get: impl Fn(&B) -> B::Buffer) -> impl FnMut() -> Sample {
    let (x, mut a) = (binding.ones(1), 0.0);
    move || {
        let mut used = |binding: &mut B| {
            let mut y = get(binding);
            a += 1.0;
            // SAFETY: both buffers have an element.
            unsafe { binding.launch(1, a, &x, &mut y, 0) };
            binding.finish();
            (y, a)
        };
        let (checked, expected) = used(binding);
        assert_eq!(binding.first_of(&checked), expected);
        drop(checked);
        time(USES, || (0..USES).for_each(|_| drop(used(binding))))
    }
}

pub(crate) fn pool(field: &mut Field) -> Vec<bool> {
    fn created<B: Binding>(binding: &mut B) -> impl FnMut() -> Sample {
        uses(binding, |binding| binding.buffer(LEN))
    }
    let pool = Pool::new(&field.ours.queue, 64 << 20).unwrap();
    let mut rows =
        rows!(field, created() for c "C", c_again "C again", opencl3 "opencl3", ocl "ocl");
    rows.extend(rows!(field, uses(|_| pool.take(LEN).unwrap()) for ours "cl-safe"));
    let outcome = contest("A buffer of 16 MiB: get it, use it, let it go", 51, rows);
    vec![
        outcome
            .target_if(field.is_gpu, OURS, "is at least 5 x create and release", |times| {
                times.of(C) / 5.0
            })
            .is_met(),
    ]
}

pub(crate) fn cache(field: &mut Field) -> Vec<bool> {
    /// A source that no cache of the driver's has seen.
    fn built(c: &mut Direct) -> impl FnMut() -> Sample {
        move || {
            let source = format!("{SOURCE} constant ulong unseen = {}ul;", fastrand::u64(..));
            time(1, || assert!(!c.build(&source).is_null()))
        }
    }
    fn loaded(ours: &mut Ours, cache: &ProgramCache) -> impl FnMut() -> Sample {
        let (x, mut y) = (ours.ones(1), ours.buffer(1));
        let context = ours.queue.context().clone();
        let load =
            move || -> Axpy { cache.build(&context, SOURCE, "").unwrap().kernel("axpy").unwrap() };
        load();
        move || {
            let (hits, mut kernel) = (cache.hits(), None);
            let sample = time(1, || kernel = Some(load()));
            // SAFETY: both buffers have an element.
            unsafe {
                kernel.unwrap().launch(&ours.queue, 1, (hits as f32, &x, &mut y, 0)).unwrap()
            };
            assert_eq!((ours.first_of(&y), cache.hits()), (hits as f32, hits + 1));
            sample
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let cache = ProgramCache::new(&folder);
    let mut rows = rows!(field, built() for c "C", c_again "C again");
    rows.extend(rows!(field, loaded(&cache) for ours "cl-safe"));
    let outcome = contest("A kernel: from source in C, from the cache in cl-safe", 9, rows);
    let is_judged = field.device.platform().name().unwrap() != "NVIDIA CUDA";
    if !is_judged {
        println!("  not judged: this driver's binary is PTX, which it compiles again on loading");
    }
    let text = "is at least 20 x a build";
    vec![outcome.target_if(is_judged, OURS, text, |times| times.of(C) / 20.0).is_met()]
}
