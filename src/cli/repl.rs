//! `othala repl`

use std::env;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::Args;
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;
use signal_hook::consts::SIGINT;
use signal_hook::flag;

use super::{Backend, Status, print, print_report};
use crate::driver::Session;
use crate::{Error, Options};

const GREETING: &str = concat!("Othala ", env!("CARGO_PKG_VERSION"), ". Enter :help for help.");

const HELP: &str = "\
Enter an expression to see its value, or a declaration to keep it.
  :load FILE   start afresh with the declarations of FILE
  :load        read the last file again
  :type EXPR   show the type of an expression
  :help        show this text
  :quit        leave, as Ctrl-D does
The start of a command is enough, as in :t. Ctrl-C stops an evaluation.";

/// Enter expressions and declarations one at a time
#[derive(Args)]
pub(super) struct Repl {
    /// A program to load first
    file: Option<PathBuf>,
    #[command(flatten)]
    backend: Backend,
}

/// What a line leads to.
enum Reply {
    Nothing,
    Text(String),
    Quit,
}

impl Repl {
    pub(super) fn run(mut self) -> Result<Status, Error> {
        let mut session = self.load()?;
        let mut editor = DefaultEditor::new().map_err(unreadable)?;
        let is_interactive = io::stdin().is_terminal();
        let history =
            env::home_dir().filter(|_| is_interactive).map(|it| it.join(".othala_history"));
        let pressed = Arc::default();
        if is_interactive {
            catch_ctrl_c(&pressed).map_err(unreadable)?;
            print(|out| writeln!(out, "{GREETING}"))?;
        }
        // A history that cannot be read or kept is no reason to stop.
        _ = history.as_ref().map(|path| editor.load_history(path));
        loop {
            let line = match editor.readline(if is_interactive { "> " } else { "" }) {
                Err(ReadlineError::Interrupted) => continue,
                Err(ReadlineError::Eof) => return Ok(Status::Success),
                line => line.map_err(unreadable)?,
            };
            _ = editor.add_history_entry(&line);
            _ = history.as_ref().map(|path| editor.append_history(path));
            pressed.store(false, Ordering::Relaxed);
            match self.reply(&mut session, line.trim(), &pressed) {
                Ok(Reply::Nothing) => {}
                Ok(Reply::Text(text)) => print(|out| writeln!(out, "{text}"))?,
                Ok(Reply::Quit) => return Ok(Status::Success),
                Err(error) => print_report(&error.report()),
            }
        }
    }

    fn reply(
        &mut self,
        session: &mut Session,
        line: &str,
        pressed: &AtomicBool,
    ) -> Result<Reply, Error> {
        let Some(command) = line.strip_prefix(':') else {
            return Ok(session.enter(line, pressed)?.map_or(Reply::Nothing, Reply::Text));
        };
        let (word, rest) = command.split_once(char::is_whitespace).unwrap_or((command, ""));
        match ["help", "load", "quit", "type"].into_iter().find(|name| name.starts_with(word)) {
            Some("help") => Ok(Reply::Text(HELP.into())),
            Some("quit") => Ok(Reply::Quit),
            Some("type") => session.type_of(rest.trim()).map(Reply::Text),
            Some("load") => {
                if !rest.is_empty() {
                    self.file = Some(rest.trim().trim_matches('"').into());
                }
                *session = self.load()?;
                Ok(Reply::Nothing)
            }
            _ => {
                Err(Error::bad_option(format!("`:{word}` is not a command"), "`:help` lists them"))
            }
        }
    }

    fn load(&self) -> Result<Session, Error> {
        let options = Options { interruptible: true, ..self.backend.options(Options::from_env()?) };
        Session::new(self.file.as_deref(), &options)
    }
}

/// Has Ctrl-C set `pressed`, and end the process if that is set already.
fn catch_ctrl_c(pressed: &Arc<AtomicBool>) -> Result<(), ReadlineError> {
    flag::register_conditional_default(SIGINT, pressed.clone())?;
    flag::register(SIGINT, pressed.clone())?;
    Ok(())
}

fn unreadable(cause: ReadlineError) -> Error {
    Error::unreadable("standard input".as_ref(), &io::Error::other(cause))
}
