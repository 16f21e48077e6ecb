//! The README's examples do what it says.

use std::fs;

use crate::support::{Project, code_blocks, files};

const README: &str = include_str!("../../README.md");

#[test]
fn each_session_prints_what_is_shown() {
    let project = files("examples", "fut").iter().fold(Project::new(""), |project, path| {
        project.file(
            &format!("examples/{}", path.file_name().unwrap().display()),
            fs::read(path).unwrap(),
        )
    });
    let sessions = code_blocks(README).into_iter().filter(|(language, _)| *language == "console");
    let commands: Vec<_> = sessions.flat_map(|(_, session)| session.split("$ ").skip(1)).collect();
    assert!(!commands.is_empty());
    for step in commands {
        let (command, shown) = step.split_once('\n').unwrap();
        let outcome = project.shell(&command.replace("cargo run --release --", "othala"));
        let printed = format!("{}{}", String::from_utf8_lossy(&outcome.stdout), outcome.stderr);
        assert_eq!(printed.trim_end(), shown.trim_end(), "{command}");
    }
}

#[test]
fn each_program_is_accepted() {
    for (_, source) in
        code_blocks(README).into_iter().filter(|(language, _)| *language == "futhark")
    {
        Project::new(source).check().success();
    }
}
