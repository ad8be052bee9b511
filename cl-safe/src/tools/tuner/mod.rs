//! Finds the fastest of a list of ways to compute one result.

mod choices;
mod trial;

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bytemuck::Pod;

pub use trial::{Trial, Verdict};

use crate::foundation::error::{Error, Result};
use crate::objects::memory::Buffer;
use crate::objects::queue::Queue;
use choices::Choice;

/// A sample repeats its candidate until it takes about this long, which hides the wait at its end.
const SAMPLE_TIME: Duration = Duration::from_millis(2);
const FIRST_SAMPLES: usize = 3;
/// The candidates that are within this factor of the best are then timed again, in turns.
const CLOSE: f64 = 1.2;
const MORE_SAMPLES: usize = 8;

/// Times candidates for a kernel, and remembers the fastest on disk.
///
/// A candidate is a closure that queues the work, so it can be a kernel in Rust or in OpenCL C, with
/// any work-group size, const generics or `-D` values. Each writes to a copy of the output. One that
/// fails, or whose result differs from that of the first to run, is skipped.
///
/// ```
/// use cl_safe::{Buffer, BuildOptions, Queue, Tuner};
///
/// const SOURCE: &str = "kernel void double_all(global uint *x) {
///     for (int k = 0; k < EACH; k++) x[get_global_id(0) * EACH + k] *= 2;
/// }";
/// let queue = &Queue::best()?;
/// let mut x = queue.upload(&[1u32; 4096])?;
/// # let folder = tempfile::tempdir().unwrap();
/// let tuner = Tuner::new(&folder).on_progress(|trial| println!("{trial}"));
/// let mut tuning = tuner.tuning(queue, SOURCE, &[x.len()]);
/// for each in [1, 4, 16] {
///     tuning.built_candidate(format!("{each} each"), move || {
///         let program = queue.context().build_with(SOURCE, BuildOptions::new().define("EACH", each))?;
///         let mut kernel = program.kernel::<(&mut Buffer<u32>,)>("double_all")?;
///         // SAFETY: each work item has its own `each` elements.
///         Ok(move |x: &mut Buffer<u32>| unsafe { kernel.launch(queue, x.len() / each, (x,)) })
///     });
/// }
/// let mut fastest = tuning.pick(&x)?; // this times nothing on the next run
/// println!("{fastest}");
/// fastest.run(&mut x)?;
/// assert_eq!(queue.download(&x)?, [2; 4096]);
/// # Ok::<(), cl_safe::Error>(())
/// ```
///
/// A choice is kept for the device, its driver, the source, the candidates' names and the size class.
/// Two sizes are of one class if each of their numbers has the same power of two below it. A remembered
/// candidate is not compared again, so name in `source` whatever else decides whether one is right, such
/// as a length that it has to divide. Each choice is a small text file. One that is damaged, or of
/// another format, only costs tuning again.
pub struct Tuner {
    folder: PathBuf,
    budget: Duration,
    progress: Box<dyn Fn(&Trial) + Send + Sync>,
}

impl Tuner {
    /// Creates a tuner that keeps its choices in `folder`, which is created when it is needed.
    pub fn new(folder: impl AsRef<Path>) -> Self {
        Self {
            folder: folder.as_ref().to_owned(),
            budget: Duration::from_secs(30),
            progress: Box::new(|_| ()),
        }
    }

    /// Creates a tuner in `cl-safe/tuning` under the user's cache folder, such as `~/.cache`.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) if the system has no cache folder
    /// for this user.
    pub fn for_user() -> Result<Self> {
        super::cache::user_folder("tuning").map(Self::new)
    }

    /// Starts no more candidates after this long, once one has run. The default is 30 seconds.
    /// A choice that has left candidates untried is remembered only for the same budget.
    #[must_use]
    pub fn budget(self, budget: Duration) -> Self {
        Self { budget, ..self }
    }

    /// Calls `progress` after each candidate's first timing.
    #[must_use]
    pub fn on_progress(self, progress: impl Fn(&Trial) + Send + Sync + 'static) -> Self {
        Self { progress: Box::new(progress), ..self }
    }

    /// Starts a list of candidates that run on `queue`. `source` is any text that changes when they do.
    pub fn tuning<'a, T: Pod>(
        &'a self,
        queue: &'a Queue,
        source: &'a str,
        size: &[usize],
    ) -> Tuning<'a, T> {
        let agree =
            Box::new(|first: &T, other: &T| bytemuck::bytes_of(first) == bytemuck::bytes_of(other));
        Tuning { tuner: self, queue, source, size: size.to_vec(), candidates: Vec::new(), agree }
    }
}

type Run<'a, T> = Box<dyn FnMut(&mut Buffer<T>) -> Result<()> + 'a>;
type Build<'a, T> = Box<dyn FnOnce() -> Result<Run<'a, T>> + 'a>;
type Agree<'a, T> = Box<dyn Fn(&T, &T) -> bool + 'a>;

/// A list of candidates, which [`Tuner::tuning`] starts.
pub struct Tuning<'a, T> {
    tuner: &'a Tuner,
    queue: &'a Queue,
    source: &'a str,
    size: Vec<usize>,
    candidates: Vec<(String, Build<'a, T>)>,
    agree: Agree<'a, T>,
}

/// A candidate that has given the right result.
struct Contender<'a, T> {
    index: usize,
    run: Run<'a, T>,
    repeats: u32,
    samples: Vec<Duration>,
}

impl<T> Contender<'_, T> {
    fn sample(&mut self, queue: &Queue, scratch: &mut Buffer<T>) -> Result<()> {
        let start = Instant::now();
        (0..self.repeats).try_for_each(|_| (self.run)(scratch))?;
        queue.finish()?;
        let time = start.elapsed() / self.repeats;
        self.repeats = (SAMPLE_TIME.div_duration_f64(time) as u32).clamp(1, 1000);
        self.samples.insert(self.samples.partition_point(|other| *other < time), time);
        Ok(())
    }

    fn median(&self) -> Duration {
        self.samples.get(self.samples.len() / 2).copied().unwrap_or(Duration::MAX)
    }
}

impl<'a, T: Pod> Tuning<'a, T> {
    /// Adds a candidate, which queues its work for the output that it is given. Put the plainest first.
    pub fn candidate(
        &mut self,
        name: impl Into<String>,
        run: impl FnMut(&mut Buffer<T>) -> Result<()> + 'a,
    ) -> &mut Self {
        self.built_candidate(name, || Ok(run))
    }

    /// Adds a candidate that `build` makes, which is called only if the candidate is needed.
    pub fn built_candidate<R: FnMut(&mut Buffer<T>) -> Result<()> + 'a>(
        &mut self,
        name: impl Into<String>,
        build: impl FnOnce() -> Result<R> + 'a,
    ) -> &mut Self {
        self.candidates.push((name.into(), Box::new(|| Ok(Box::new(build()?) as Run<'a, T>))));
        self
    }

    /// Says when two elements of results agree. By default, they need the same bits.
    pub fn agree_if(&mut self, agree: impl Fn(&T, &T) -> bool + 'a) -> &mut Self {
        self.agree = Box::new(agree);
        self
    }

    /// Returns the remembered candidate, or else times them all on copies of `output`, which stays as it is.
    ///
    /// # Errors
    ///
    /// If no candidate runs, this returns the first one's error. Two candidates of one name are
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput). It waits for the queue first, and so can also
    /// fail as [any command can](Queue#how-commands-fail).
    pub fn pick(mut self, output: &Buffer<T>) -> Result<Tuned<'a, T>> {
        let (names, mut builds): (Vec<_>, Vec<_>) = self.candidates.drain(..).unzip();
        if let Some(index) = (1..names.len()).find(|at| names[..*at].contains(&names[*at])) {
            let name = &names[index];
            return Err(Error::invalid_input(format!("two candidates have the name {name:?}")));
        }
        let Tuner { folder, budget, progress } = self.tuner;
        let choice =
            Choice::of(folder, self.queue.device(), self.source, &self.size, &names, *budget)?;
        if let Some(index) = choice.read(&names) {
            match builds.remove(index)() {
                Ok(run) => {
                    return Ok(Tuned {
                        name: names[index].clone(),
                        index,
                        run,
                        trials: Vec::new(),
                    });
                }
                Err(error) => builds.insert(index, Box::new(|| Err(error))),
            }
        }
        self.queue.finish()?;
        let (end, mut scratch) =
            (Instant::now().checked_add(*budget), self.queue.zeros(output.len())?);
        let is_late = || end.is_some_and(|end| Instant::now() >= end);
        let (mut trials, mut contenders, mut reference) = (Vec::new(), Vec::new(), None);
        for (index, (name, build)) in names.iter().zip(builds).enumerate() {
            let verdict = match is_late() && !contenders.is_empty() {
                true => Verdict::Untried,
                false => match self.try_one(index, build, output, &mut scratch, &mut reference) {
                    Ok(Ok(contender)) => {
                        let time = contender.median();
                        contenders.push(contender);
                        Verdict::Timed(time)
                    }
                    Ok(Err(element)) => Verdict::Disagrees(element),
                    Err(error) => self.failure(error),
                },
            };
            let trial = Trial { name: name.clone(), position: [index + 1, names.len()], verdict };
            progress(&trial);
            trials.push(trial);
        }
        contenders.sort_by_key(Contender::median);
        let limit = contenders.first().map(|best| best.median().mul_f64(CLOSE));
        let mut slower = contenders
            .split_off(contenders.partition_point(|contender| Some(contender.median()) <= limit));
        for _ in (0..if contenders.len() > 1 { MORE_SAMPLES } else { 0 }).take_while(|_| !is_late())
        {
            contenders.retain_mut(|contender| {
                let sampled = contender.sample(self.queue, &mut scratch);
                let verdict = &mut trials[contender.index].verdict;
                *verdict = match sampled {
                    Ok(()) => Verdict::Timed(contender.median()),
                    Err(error) => self.failure(error),
                };
                matches!(verdict, Verdict::Timed(_))
            });
        }
        if contenders.is_empty() {
            contenders.append(&mut slower);
        }
        let Some(Contender { index, run, .. }) =
            contenders.into_iter().min_by_key(Contender::median)
        else {
            let failure = trials.into_iter().find_map(|trial| {
                if let Verdict::Failed(error) = trial.verdict { Some(error) } else { None }
            });
            return Err(
                failure.unwrap_or_else(|| Error::invalid_input("there is no candidate to tune"))
            );
        };
        let is_cut = trials.iter().any(|trial| matches!(trial.verdict, Verdict::Untried));
        choice.write(&names[index], !is_cut);
        Ok(Tuned { name: names[index].clone(), index, run, trials })
    }

    fn failure(&self, error: Error) -> Verdict {
        // Whatever else the candidate has queued may fail too.
        _ = self.queue.finish();
        Verdict::Failed(error)
    }

    /// Checks a candidate and times it, or returns the first element that it disagrees about.
    fn try_one(
        &self,
        index: usize,
        build: Build<'a, T>,
        output: &Buffer<T>,
        scratch: &mut Buffer<T>,
        reference: &mut Option<Vec<T>>,
    ) -> Result<Result<Contender<'a, T>, usize>> {
        let mut run = build()?;
        self.queue.copy(output, &mut *scratch)?;
        run(scratch)?;
        // A download alone would miss the failure of a command that has not written the output.
        self.queue.finish()?;
        let result = self.queue.download(&*scratch)?;
        let mut pairs = reference.iter().flatten().zip(&result);
        if let Some(element) = pairs.position(|(first, other)| !(self.agree)(first, other)) {
            return Ok(Err(element));
        }
        let mut contender = Contender { index, run, repeats: 1, samples: Vec::new() };
        // The first sample only tells how often to repeat.
        contender.sample(self.queue, scratch)?;
        contender.samples.clear();
        (0..FIRST_SAMPLES).try_for_each(|_| contender.sample(self.queue, scratch))?;
        reference.get_or_insert(result);
        Ok(Ok(contender))
    }
}

/// The fastest candidate. It prints as a table of all that were tried.
pub struct Tuned<'a, T> {
    name: String,
    index: usize,
    run: Run<'a, T>,
    trials: Vec<Trial>,
}

impl<T> Tuned<'_, T> {
    /// Queues its work for `output`.
    ///
    /// # Errors
    ///
    /// Returns the candidate's own error.
    pub fn run(&mut self, output: &mut Buffer<T>) -> Result<()> {
        (self.run)(output)
    }

    /// Returns its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns its position in the list, from 0.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Returns what has become of each candidate, or nothing if the choice was remembered.
    pub fn trials(&self) -> &[Trial] {
        &self.trials
    }
}

impl<T> fmt::Display for Tuned<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        trial::write_table(f, &self.name, self.index, &self.trials)
    }
}

impl<T> fmt::Debug for Tuned<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tuned").field("name", &self.name).field("trials", &self.trials).finish()
    }
}

impl<T> fmt::Debug for Tuning<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.candidates.iter().map(|candidate| &candidate.0)).finish()
    }
}

impl fmt::Debug for Tuner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tuner").field("folder", &self.folder).field("budget", &self.budget).finish()
    }
}
