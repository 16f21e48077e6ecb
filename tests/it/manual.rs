//! The examples of the README and of the guides do what they say, and their links lead somewhere.

use std::fs;

use regex_lite::Regex;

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

/// A program that starts with `-- error: CODE` must be refused with that code.
#[test]
fn each_program_of_a_guide_gets_its_verdict() {
    let guides =
        files("docs", "md").into_iter().filter(|it| it.parent().unwrap().ends_with("docs"));
    for path in guides.chain(["README.md".into()]) {
        let page = fs::read_to_string(path).unwrap();
        for (_, source) in code_blocks(&page).into_iter().filter(|it| it.0 == "futhark") {
            let outcome = Project::new(source).check();
            match source.strip_prefix("-- error: ").and_then(|rest| rest.lines().next()) {
                Some(code) => _ = outcome.failure(1, code),
                None => _ = outcome.success(),
            }
        }
    }
}

#[test]
fn each_link_leads_to_a_file() {
    let link = Regex::new(r"\[[^\[\]]+\]\(([\w./-]+)[#)]").unwrap();
    for path in files("docs", "md").into_iter().chain(["README.md".into(), "CHANGELOG.md".into()]) {
        let page = fs::read_to_string(&path).unwrap();
        // Every other piece is code.
        let prose = page.split('`').step_by(2).collect::<Vec<_>>().join("code");
        for found in link.captures_iter(&prose) {
            let target = path.parent().unwrap().join(&found[1]);
            assert!(target.exists(), "{} links to {}", path.display(), &found[1]);
        }
    }
}
