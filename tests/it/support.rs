//! Runs the `othala` executable in a folder of its own.

use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, thread};

use tempfile::TempDir;

const OTHALA: &str = env!("CARGO_BIN_EXE_othala");

/// A temporary folder with the files of a test.
pub struct Project {
    folder: TempDir,
    variables: Vec<(&'static str, &'static str)>,
    is_capped: bool,
}

/// How a command ended.
#[derive(Debug)]
pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Project {
    /// A project whose `main.fut` is `source`.
    pub fn new(source: impl AsRef<[u8]>) -> Self {
        Self { folder: TempDir::new().unwrap(), variables: Vec::new(), is_capped: false }
            .file("main.fut", source)
    }

    pub fn file(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn env(mut self, name: &'static str, value: &'static str) -> Self {
        self.variables.push((name, value));
        self
    }

    /// Limits the memory of `othala` to 4 GB, where the system can.
    pub fn capped(self) -> Self {
        Self { is_capped: cfg!(target_os = "linux"), ..self }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Runs `othala` with the words of `args`.
    pub fn othala(&self, args: &str, stdin: impl AsRef<[u8]>) -> Outcome {
        let mut command = Command::new(if self.is_capped { "sh" } else { OTHALA });
        if self.is_capped {
            command.args(["-c", r#"ulimit -v 4000000; exec "$0" "$@""#, OTHALA]);
        }
        self.finish(command.args(args.split_whitespace()), stdin.as_ref())
    }

    /// Runs `othala run main.fut` with further `flags`.
    pub fn run(&self, flags: &str, stdin: impl AsRef<[u8]>) -> Outcome {
        self.othala(&format!("run main.fut {flags}"), stdin)
    }

    pub fn check(&self) -> Outcome {
        self.othala("check main.fut", "")
    }

    /// Runs a shell script that has `othala` on its path.
    pub fn shell(&self, script: &str) -> Outcome {
        let inherited = env::var_os("PATH").unwrap_or_default();
        let own = Path::new(OTHALA).parent().unwrap().to_owned();
        let path = env::join_paths([own].into_iter().chain(env::split_paths(&inherited))).unwrap();
        self.finish(Command::new("sh").args(["-c", script]).env("PATH", path), b"")
    }

    fn finish(&self, command: &mut Command, stdin: &[u8]) -> Outcome {
        for (name, _) in
            env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("OTHALA_"))
        {
            command.env_remove(name);
        }
        command.current_dir(&self.folder).envs(self.variables.iter().copied()).env("NO_COLOR", "1");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut pipe = child.stdin.take().unwrap();
        let output = thread::scope(|scope| {
            // A command that fails early does not read its input.
            scope.spawn(move || pipe.write_all(stdin).is_ok());
            child.wait_with_output().unwrap()
        });
        let stderr = String::from_utf8(output.stderr).unwrap();
        Outcome { status: output.status.code(), stdout: output.stdout, stderr }
    }
}

impl Outcome {
    /// What a command that must succeed has printed.
    #[track_caller]
    pub fn success(&self) -> &str {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        str::from_utf8(&self.stdout).unwrap()
    }

    /// The message of a command that must end with `status` and the diagnostic `code`.
    #[track_caller]
    pub fn failure(&self, status: i32, code: &str) -> &str {
        assert!(self.stderr.contains(&format!("error[{code}]")), "no {code} in: {}", self.stderr);
        assert_eq!((self.status, &self.stdout[..]), (Some(status), &[][..]), "{}", self.stderr);
        self.stderr.trim_end()
    }
}

/// The files under a folder of the repository that end in `extension`, in order.
pub fn files(folder: impl AsRef<Path>, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    let mut found: Vec<_> = paths
        .flat_map(|path| if path.is_dir() { files(path, extension) } else { vec![path] })
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .collect();
    found.sort();
    found
}

/// The language and the text of each fenced block of a Markdown page.
pub fn code_blocks(page: &str) -> Vec<(&str, &str)> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')).collect()
}

/// The seeds that an environment variable names as `START..END`, or else the usual ones.
pub fn seeds(variable: &str, usual: Range<u64>) -> Range<u64> {
    std::env::var(variable).map_or(usual, |range| {
        let (start, end) = range.split_once("..").expect("the seeds are START..END");
        start.parse().unwrap()..end.parse().unwrap()
    })
}
