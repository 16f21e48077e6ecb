//! Keeps a task on its thread while it proves too brief to share.
//!
//! Generated code cannot tell how long a `while` loop or a recursive call takes, so it cuts
//! such work into chunks however little there seems to be. The clock only decides which thread
//! runs a chunk, and so never changes a result.

use std::time::{Duration, Instant};

use super::context::Context;
use super::job::Task;
use super::team::Team;

/// A few times what it costs to have another thread join a job.
const BRIEF: Duration = Duration::from_micros(3);

/// Runs every chunk of the task at `address`, and gives a status.
///
/// # Safety
///
/// The calling thread has entered the context, which is one of the team's.
pub(super) unsafe fn share_unless_brief(
    team: &Team,
    context: *mut Context,
    address: usize,
    task: Task<'_>,
    chunks: usize,
) -> u64 {
    // SAFETY: The context is this thread's, and no reference is held while a chunk runs.
    let brief_tasks = || unsafe { &mut (*context).brief_tasks };
    let started = Instant::now();
    let mut done = 0;
    if brief_tasks().contains(&address) {
        for end in [1, chunks / 2, chunks] {
            if (done..end).any(|chunk| task(context, chunk) != 0) {
                return 1;
            }
            done = end;
            if done == chunks {
                return 0;
            } else if started.elapsed() > BRIEF {
                break;
            }
        }
        brief_tasks().retain(|&other| other != address);
    }
    let rest = |context, chunk| task(context, done + chunk);
    // SAFETY: The caller vouches for the context.
    let status = unsafe { team.share(context, &rest, chunks - done) };
    if started.elapsed() <= BRIEF {
        brief_tasks().push(address);
    }
    status
}
