//! Damaged programs earn diagnostics and never a panic, and long ones stay small.

use itertools::Itertools;

use super::{accepted, load};

const SAMPLES: [&str; 5] = [
    include_str!("../../../../tests/programs/types/arithmetic.fut"),
    include_str!("../../../../tests/programs/types/modules.fut"),
    include_str!("../../../../tests/programs/types/resizable.fut"),
    include_str!("../../../../tests/programs/types/shadowing.fut"),
    include_str!("../../../../tests/programs/types/unknown_sizes.fut"),
];

#[test]
fn programs_with_swapped_names_are_accepted_or_reported() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut verdicts = [0; 2];
    for sample in SAMPLES.into_iter().cycle().take(300) {
        let code = sample.lines().filter(|line| !line.starts_with("--")).join("\n");
        let pieces = code.chars().chunk_by(|&letter| letter.is_alphanumeric() || letter == '_');
        let mut pieces = pieces
            .into_iter()
            .map(|(is_word, text)| (is_word, String::from_iter(text)))
            .collect_vec();
        let words = pieces.iter().positions(|piece| piece.0).collect_vec();
        let [from, to] = [(); 2].map(|()| words[random.usize(..words.len())]);
        pieces[to] = pieces[from].clone();
        let text = pieces.into_iter().map(|piece| piece.1).join("");
        let (Ok(ast), _) = load(&text) else { continue };
        let dump = crate::hir::check(&ast).map(|(program, _)| program.to_string());
        verdicts[usize::from(dump.is_ok())] += 1;
    }
    assert!(verdicts.iter().all(|&count| count > 5), "{verdicts:?}");
}

#[test]
fn a_chain_of_steps_does_not_grow_its_sizes() {
    for step in ["xs ++ xs", "xs ++ [1]", "xs[1:]", "flatten (map (\\_ -> xs) xs)"] {
        let lets = format!("let xs = {step}\n").repeat(300);
        let (program, _) = accepted(&format!("def f (xs: []i32) = {lets} in xs"));
        let largest = program.exprs.values().map(|expr| program.types.weight(expr.ty)).max();
        assert!(largest < Some(2000), "{step}: {largest:?}");
    }
}
