//! `do` blocks, with loops that are left in every way.

use itertools::Itertools;

use super::{Generator, Ty};

/// What the statements of one block may do.
struct Block {
    result: Ty,
    /// The name and the type of each `var`.
    vars: Vec<(String, Ty)>,
}

impl Generator {
    pub(super) fn block(&mut self, ty: &Ty) -> String {
        self.scoped(|generator| {
            let mut block = Block { result: ty.clone(), vars: Vec::new() };
            let mut text = String::from("(do { var seen = 0i32;");
            for ty in [ty.clone(), Ty::Vector, generator.leaf_type()]
                .into_iter()
                .take(generator.rng.usize(2..4))
            {
                let value = generator.consumed(&ty, 1);
                let name = generator.declare(ty.clone(), true);
                text += &format!(" var {name} = {value};");
                block.vars.push((name, ty));
            }
            let statements = generator.statements(&block, 2, false);
            format!("{text} {statements} ({}) }})", generator.expr(ty, 0))
        })
    }

    fn statements(&mut self, block: &Block, depth: usize, is_in_loop: bool) -> String {
        self.scoped(|generator| {
            (0..generator.rng.usize(1..4))
                .map(|_| generator.statement(block, depth, is_in_loop))
                .join(" ")
        })
    }

    fn statement(&mut self, block: &Block, depth: usize, is_in_loop: bool) -> String {
        let (name, ty) = self.rng.choice(&block.vars).expect("a block has variables");
        match self.rng.usize(0..12) {
            0..3 if depth > 0 => {
                let array = self.loop_array();
                self.scoped(|generator| {
                    format!(
                        "{} do {{ {} }}",
                        generator.loop_form(array),
                        generator.statements(block, depth - 1, true)
                    )
                })
            }
            3..6 if depth > 0 || is_in_loop => {
                let condition = self.condition();
                let then = if depth > 0 {
                    self.statements(block, depth - 1, is_in_loop)
                } else {
                    String::new()
                };
                let jump = match self.rng.usize(0..5) {
                    0 if is_in_loop => "break;".into(),
                    1 if is_in_loop => "continue;".into(),
                    2 => format!("return {};", self.expr(&block.result, 1)),
                    3 if is_in_loop => {
                        let update = self.update(&Ty::Vector, &Ty::Int, 0);
                        format!("seen := {update}[0] + {}; break;", self.digest_scope())
                    }
                    _ => format!("seen := {};", self.digest_scope()),
                };
                format!("if {condition} then {{ {then} {jump} }}")
            }
            6 => format!("{};", self.binding(1, true)),
            7 | 8 if *ty == Ty::Vector => format!("{name}[{}] := seen + 1;", self.rng.usize(0..3)),
            9 => format!("seen := {};", self.digest_scope()),
            _ => {
                let value = self.expr(ty, 1);
                self.vars
                    .iter_mut()
                    .filter(|var| var.name == *name)
                    .for_each(|var| var.is_spent = false);
                format!("{name} := {value};")
            }
        }
    }
}
