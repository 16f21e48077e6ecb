//! The threads that work on one call.
//!
//! A thread with parallel work posts a job and starts on it at once. Helpers, which run on
//! rayon's threads, join jobs as they see them, and linger after each so that a loop of short
//! jobs wakes nobody. The owner of a job waits only for the threads that have joined it, and
//! meanwhile joins the jobs that they post.
//!
//! That cannot deadlock: a thread waits only for a job that it posted after joining all the
//! others that it is in, so along any chain of waits the jobs get younger.

use std::cell::UnsafeCell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};
use std::{hint, iter, ptr, thread};

use smallvec::SmallVec;

use super::Shared;
use super::context::Context;
use super::job::{Job, Task};
use crate::value::RunError;

/// How long a waiting thread keeps its processor before it offers it to others.
const SPIN: Duration = Duration::from_micros(30);
/// How long a helper waits for another job before it goes back to rayon.
const LINGER: Duration = Duration::from_millis(1);
/// How long the owner of a job sleeps at a time once it has waited for longer than that.
const NAP: Duration = Duration::from_micros(50);

pub(super) struct Team {
    pub(super) shared: Arc<Shared>,
    this: Weak<Self>,
    /// Seat zero.
    leader: Seat,
    helpers: OnceLock<Box<[Seat]>>,
    jobs_posted: CacheLine<AtomicUsize>,
    /// The flag that interrupts the current call.
    pub(super) interrupt: AtomicPtr<AtomicBool>,
}

struct Seat {
    context: CacheLine<UnsafeCell<Context>>,
    /// The jobs that this seat has posted, outermost first.
    posts: [CacheLine<Post>; Team::MAX_OPEN_JOBS],
    /// Whether a helper has been asked to sit here and has not left.
    is_taken: AtomicBool,
}

// SAFETY: A context is used by the one thread in its seat, and only inside a call; between
// calls it is the leader's. Joining and leaving a job order the two.
unsafe impl Send for Seat {}
// SAFETY: As above.
unsafe impl Sync for Seat {}

#[derive(Default)]
struct Post {
    /// [`Post::OPEN`] while threads may join, plus the number that have joined and not left.
    state: AtomicUsize,
    /// Valid while the state is not zero.
    job: AtomicPtr<Job<'static>>,
}

/// Keeps what one thread writes away from what others read.
#[derive(Default)]
#[repr(align(128))]
struct CacheLine<T>(T);

impl Team {
    /// A job nested more deeply than this stays on its thread.
    pub(super) const MAX_OPEN_JOBS: usize = 2;

    pub(super) fn new(shared: Arc<Shared>) -> Arc<Self> {
        Arc::new_cyclic(|this| Self {
            this: this.clone(),
            leader: Seat::new(&shared),
            helpers: OnceLock::new(),
            jobs_posted: CacheLine::default(),
            interrupt: AtomicPtr::default(),
            shared,
        })
    }

    /// Makes a call from the leader's seat.
    ///
    /// # Safety
    ///
    /// No other call is using the team.
    pub(super) unsafe fn lead(
        &self,
        interrupt: &AtomicBool,
        call: impl FnOnce(*mut Context) -> u64,
    ) -> Result<(), RunError> {
        self.interrupt.store(ptr::from_ref(interrupt).cast_mut(), Relaxed);
        let context = self.leader.context.0.get();
        // SAFETY: The leader's seat is ours.
        unsafe {
            let status = Context::enter(context, self, 0, || call(context))?;
            if status == 0 { Ok(()) } else { Err((*context).take_error()) }
        }
    }

    /// Every context, the leader's first.
    ///
    /// # Safety
    ///
    /// No call uses the team while the references live.
    #[expect(clippy::mut_from_ref, reason = "helpers that linger still refer to the team")]
    pub(super) unsafe fn contexts(&self) -> SmallVec<[&mut Context; 16]> {
        // SAFETY: Outside a call no job is open, so no helper touches its context.
        self.seats().map(|seat| unsafe { &mut *seat.context.0.get() }).collect()
    }

    /// Runs every chunk of a task and gives a status.
    ///
    /// # Safety
    ///
    /// The calling thread has entered the context, which is one of this team's.
    pub(super) unsafe fn share(&self, context: *mut Context, task: Task<'_>, chunks: usize) -> u64 {
        // SAFETY: The context is this thread's.
        let (seat, depth) = unsafe { ((*context).seat, (*context).open_jobs) };
        if chunks < 2 || depth == Self::MAX_OPEN_JOBS || self.helpers().is_empty() {
            return (0..chunks).any(|chunk| task(context, chunk) != 0).into();
        }
        let mut job = Job::new(task, chunks, 1 + self.helpers().len());
        let post = &self.seat(seat).posts[depth].0;
        post.job.store(ptr::from_ref(&job).cast_mut().cast(), Relaxed);
        post.state.store(Post::OPEN, Release);
        let mut seen = self.jobs_posted.0.fetch_add(1, SeqCst) + 1;
        self.wake_helpers();
        // SAFETY: The context is this thread's. The job outlives the threads that join it,
        // since we wait for them.
        unsafe {
            (*context).open_jobs += 1;
            job.work(context, seat);
            post.state.fetch_sub(Post::OPEN, Relaxed);
            let mut wait = Wait::default();
            while post.state.load(Acquire) != 0 {
                if self.join_new_jobs(&mut seen, |job| job.work(context, seat)) {
                    wait = Wait::default();
                } else if !wait.pause() {
                    thread::sleep(NAP);
                }
            }
            (*context).open_jobs -= 1;
            (*context).error = job.take_error();
            (*context).error.is_some().into()
        }
    }

    fn wake_helpers(&self) {
        for (seat, helper) in (1..).zip(self.helpers()) {
            if helper.take() {
                let team = self.this.upgrade().expect("a call holds on to its team");
                self.shared.pool().expect("helpers have threads").spawn(move || team.help(seat));
            }
        }
    }

    /// Joins jobs from a seat until there has been none for a while.
    fn help(&self, seat: usize) {
        let helper = self.seat(seat);
        let context = helper.context.0.get();
        // SAFETY: The seat is this thread's, and a call is under way while it is in a job. A
        // helper that cannot get a stack leaves the work to the others.
        let work = |job: &Job<'_>| unsafe {
            let _ = Context::enter(context, self, seat, || job.work(context, seat));
        };
        let (mut seen, mut wait) = (0, Wait::default());
        loop {
            if self.join_new_jobs(&mut seen, work) {
                wait = Wait::default();
            } else if !wait.pause() {
                // Whoever posts a job either finds the seat empty, or is noticed here.
                helper.is_taken.store(false, SeqCst);
                if self.jobs_posted.0.load(SeqCst) == seen || !helper.take() {
                    return;
                }
            }
        }
    }

    /// If a job has been posted since last time, works on all that are open and says so.
    fn join_new_jobs(&self, seen: &mut usize, work: impl Fn(&Job<'_>)) -> bool {
        let posted = self.jobs_posted.0.load(Acquire);
        let is_new = std::mem::replace(seen, posted) != posted;
        if is_new {
            self.seats().flat_map(|seat| &seat.posts).for_each(|post| post.0.join(&work));
        }
        is_new
    }

    fn helpers(&self) -> &[Seat] {
        self.helpers.get_or_init(|| {
            let threads = self.shared.pool().map_or(0, |pool| pool.current_num_threads());
            (0..threads).map(|_| Seat::new(&self.shared)).collect()
        })
    }

    fn seats(&self) -> impl Iterator<Item = &Seat> {
        iter::once(&self.leader).chain(self.helpers.get().into_iter().flatten())
    }

    fn seat(&self, number: usize) -> &Seat {
        number.checked_sub(1).map_or(&self.leader, |helper| &self.helpers()[helper])
    }
}

impl Seat {
    fn new(shared: &Shared) -> Self {
        Self {
            context: CacheLine(UnsafeCell::new(Context::new(shared))),
            posts: Default::default(),
            is_taken: AtomicBool::new(false),
        }
    }

    /// Takes the seat if it is empty.
    fn take(&self) -> bool {
        !self.is_taken.load(SeqCst) && !self.is_taken.swap(true, SeqCst)
    }
}

impl Post {
    const OPEN: usize = 1 << (usize::BITS - 1);

    fn join(&self, work: impl Fn(&Job<'_>)) {
        let enter = |state| (state >= Self::OPEN).then(|| state + 1);
        if self.state.try_update(Acquire, Relaxed, enter).is_ok() {
            // SAFETY: The owner keeps the job alive until the state is zero.
            work(unsafe { &*self.job.load(Relaxed) });
            self.state.fetch_sub(1, Release);
        }
    }
}

/// A busy wait that gets more polite with time.
#[derive(Default)]
struct Wait {
    since: Option<Instant>,
}

impl Wait {
    /// Lets a moment pass, and says whether it is still worth staying awake.
    fn pause(&mut self) -> bool {
        let waited = self.since.get_or_insert_with(Instant::now).elapsed();
        if waited < SPIN {
            hint::spin_loop();
        } else {
            thread::yield_now();
        }
        waited < LINGER
    }
}
