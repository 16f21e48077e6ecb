//! The examples of the README and of the command line's manual do what they say.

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
    replay(README, &project);
}

/// A page's first program is `main.fut`.
#[test]
fn so_does_each_session_in_the_manual_of_the_command_line() {
    for path in [files("docs/cli", "md"), vec!["docs/cli.md".into()]].concat() {
        let page = fs::read_to_string(path).unwrap();
        let program = code_blocks(&page).into_iter().find(|(language, _)| *language == "futhark");
        replay(&page, &Project::new(program.map_or("", |(_, source)| source)));
    }
}

fn replay(page: &str, project: &Project) {
    let sessions = code_blocks(page).into_iter().filter(|(language, _)| *language == "console");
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
