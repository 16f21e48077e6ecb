//! Lets Ctrl-C stop a call.
//!
//! Python's handler only notes a signal for the interpreter, which does not run during a call. So
//! while the main thread is in one, a handler in front of Python's also sets the call's flag.

#![allow(unsafe_code)]

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::{mem, ptr};

use libc::{SA_SIGINFO, SIG_DFL, SIG_IGN, SIGINT, sigaction};
use pyo3::prelude::*;

static MAIN_THREAD: AtomicUsize = AtomicUsize::new(0);
static PYTHONS_HANDLER: AtomicUsize = AtomicUsize::new(0);
static PRESSED: AtomicBool = AtomicBool::new(false);
static NEVER: AtomicBool = AtomicBool::new(false);

/// Names the thread that Python delivers signals to.
#[pyfunction]
pub(crate) fn set_main_thread(ident: usize) {
    MAIN_THREAD.store(ident, SeqCst);
}

/// Watches for Ctrl-C while it lives, if this thread is one that Python would interrupt.
pub(crate) struct Watch {
    replaced: Option<sigaction>,
}

impl Watch {
    pub(crate) fn start() -> Self {
        // SAFETY: It has no preconditions.
        if unsafe { libc::pthread_self() } as usize != MAIN_THREAD.load(SeqCst) {
            return Self { replaced: None };
        }
        let current = exchange(None);
        if [SIG_DFL, SIG_IGN].contains(&current.sa_sigaction) || current.sa_flags & SA_SIGINFO != 0
        {
            return Self { replaced: None };
        }
        // The child of a fork that another thread made during a call inherits our handler.
        let ours = on_signal as *const () as usize;
        if current.sa_sigaction != ours {
            PYTHONS_HANDLER.store(current.sa_sigaction, SeqCst);
        }
        PRESSED.store(false, SeqCst);
        let mut action = current;
        action.sa_sigaction = ours;
        exchange(Some(&action));
        Self { replaced: Some(current) }
    }

    pub(crate) fn flag(&self) -> &'static AtomicBool {
        if self.replaced.is_some() { &PRESSED } else { &NEVER }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        if let Some(action) = &self.replaced {
            exchange(Some(action));
        }
    }
}

/// The action for Ctrl-C, which `new` replaces.
fn exchange(new: Option<&sigaction>) -> sigaction {
    // SAFETY: Zeros are a valid action, and the pointers are valid or null. It cannot fail for
    // a signal that may be caught.
    unsafe {
        let mut old = mem::zeroed();
        sigaction(SIGINT, new.map_or(ptr::null(), ptr::from_ref), &raw mut old);
        old
    }
}

extern "C" fn on_signal(signal: c_int) {
    // SAFETY: The address was stored before this handler was installed, and is a plain handler's.
    let pythons: extern "C" fn(c_int) = unsafe { mem::transmute(PYTHONS_HANDLER.load(SeqCst)) };
    // It goes first, so that Python knows of the signal by the time that the call has stopped.
    pythons(signal);
    PRESSED.store(true, SeqCst);
}
