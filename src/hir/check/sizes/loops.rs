//! The sizes of a loop's state.
//!
//! The body is checked once, with a variable for each size that the pattern does not spell out.
//! Of those that the body leaves open, as many as possible keep their initial size: all are
//! assumed to, and those whose next size then differs are dropped until none does.

use itertools::Itertools;

use super::hide::Locals;
use super::variables::Sort;
use super::{Meaning, Sizer};
use crate::hir::check::error::{Role, Source};
use crate::hir::fold::{Fold, Hidden};
use crate::hir::{ExprId, Loop, LoopForm, SizeId, TypeId};

/// A size of the state that the body has left open.
#[derive(Clone, Copy)]
struct Open {
    var: u32,
    size: SizeId,
    initial: SizeId,
    next: SizeId,
}

impl Sizer<'_, '_> {
    pub(super) fn loop_expr(&mut self, expr: ExprId, repeat: &mut Loop) -> TypeId {
        self.expr(repeat.init);
        if let Some(operand) = repeat.form.operand() {
            self.expr(operand);
        }
        let since = self.clock;
        let state = self.parameter(repeat.pat);
        let state = self.expander(since).ty(state);
        self.loop_head(repeat.form);
        self.expr(repeat.body);

        let open = self.open_sizes(state, repeat, since);
        let changing = self.changing(open);
        let (mut vars, mut after) = (Vec::new(), Vec::<(SizeId, SizeId)>::new());
        for (index, open) in changing.iter().enumerate() {
            let sides = [open.initial, open.next].map(|size| self.resolve_size(size));
            let twin = changing[..index].iter().find(|other| {
                self.agrees(other.initial, sides[0]) && self.agrees(other.next, sides[1])
            });
            let size = match twin {
                Some(twin) => twin.size,
                None => {
                    vars.push(self.invent(
                        TypeId::I64,
                        Source::Loop,
                        self.checker.program[repeat.pat].span,
                    ));
                    let size = self.types().var(vars[vars.len() - 1]);
                    after.push((size, self.either(expr, Source::Loop, sides.into())));
                    size
                }
            };
            self.assume(open.var, size);
        }
        repeat.sizes = vars.into();

        let (state, span) = (self.resolve(state), self.checker.program[repeat.pat].span);
        let sizes = after.iter().map(|pair| pair.0).collect_vec();
        for (value, role) in
            [(repeat.init, Role::LoopInit(span)), (repeat.body, Role::LoopBody(span))]
        {
            let (ty, _) = self.loosened(state, &sizes);
            self.expect(value, ty, role);
        }
        let state = self.resolve(state);
        self.types().replacing(&after).ty(state)
    }

    /// What a loop binds or tests in every round.
    pub(super) fn loop_head(&mut self, form: LoopForm) {
        match form {
            LoopForm::For { counter, bound } => {
                self.bind(counter, self.type_of(bound), Meaning::Itself)
            }
            LoopForm::ForIn { pat, array } => {
                let (_, element) = self.array_parts(self.type_of(array));
                self.pattern(pat, element, &Sort::Free);
            }
            LoopForm::While(condition) => _ = self.expr(condition),
        }
    }

    /// `state` with a new variable in the place of each of `sizes`, and those variables.
    fn loosened(&mut self, state: TypeId, sizes: &[SizeId]) -> (TypeId, Vec<SizeId>) {
        let pairs = sizes
            .iter()
            .map(|&size| (size, self.fresh_size(Sort::Free, Default::default())))
            .collect_vec();
        (self.types().replacing(&pairs).ty(state), pairs.iter().map(|pair| pair.1).collect())
    }

    fn open_sizes(&mut self, state: TypeId, repeat: &Loop, since: u32) -> Vec<Open> {
        let state = self.resolve(state);
        let is_open = |sizer: &Self, size| {
            sizer.flexible(size).filter(|&var| sizer.size_vars[var as usize].born >= since)
        };
        let sizes = self.types().shape(state, Hidden::Count).into_iter().unique();
        let sizes = sizes.filter(|&size| is_open(self, size).is_some()).collect_vec();
        // A misfit is reported once the sizes have been decided.
        let [initial, next] = [repeat.init, repeat.body].map(|value| {
            let (ty, own) = self.loosened(state, &sizes);
            _ = self.fit(self.type_of(value), ty);
            own
        });
        let locals = Locals::new(since, &[]);
        for (&size, &initial, &next) in itertools::izip!(&sizes, &initial, &next) {
            // A value without a size of its own, like `rep 0`, takes that of the others.
            let (initial, next) = (self.resolve_size(initial), self.resolve_size(next));
            if self.is_free(next) {
                _ = self.equate(next, size);
            } else if self.is_free(initial)
                && self.local_in(next, &locals).is_none()
                && self.flexible_in(next, since).is_empty()
            {
                _ = self.equate(initial, next);
            }
        }
        let open = itertools::izip!(sizes, initial, next).filter_map(|(size, initial, next)| {
            let var = is_open(self, size)
                .filter(|&var| self.size_vars[var as usize].solution.is_none())?;
            Some(Open { var, size, initial, next })
        });
        open.collect()
    }

    /// Gives each size that never changes its initial value, and returns the others.
    fn changing(&mut self, mut constant: Vec<Open>) -> Vec<Open> {
        // A size that is computed from itself changes, even if it starts at a fixed point.
        let is_computed = |open: &mut Open| {
            let next = self.resolve_size(open.next);
            self.occurs(open.size, next) && !self.are_equal(open.size, next)
        };
        let mut changing = constant.extract_if(.., is_computed).collect_vec();
        while !self.attempt(|sizer| {
            constant.iter().for_each(|open| sizer.assume(open.var, open.initial));
            let before = changing.len();
            changing.extend(constant.extract_if(.., |open| !sizer.agrees(open.next, open.initial)));
            changing.len() == before
        }) {}
        changing
    }
}
