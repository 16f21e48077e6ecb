//! A tape: what a loop saves in each round, in arrays that the loop carries.
//!
//! Each saved value has arrays of its own, so those that the way back does not read are dead
//! code. A scalar has a column with an element for each round. An array, whose shape may change
//! from round to round, has a flat buffer, the used length of that, and columns for its start
//! and its sizes. What is not sized in advance doubles when it is full.

use itertools::Itertools;

use super::replay::next;
use crate::join_ir::passes::build::{Build, Builder, ONE, ZERO, row_view, yielding};
use crate::join_ir::{Atom, View};
use crate::mir::{Axis, Type};
use crate::primitive::{Op, PrimType};

/// How many rounds a column has room for at first, if their number is not known.
const FIRST_ROUNDS: Atom = Atom::i64(32);

pub(super) struct Tape {
    /// The types of the values of one round.
    pub(super) saved: Vec<Type>,
}

impl Tape {
    /// The types of the atoms that make up the tape.
    pub(super) fn types(&self) -> Vec<Type> {
        let parts = |ty: &Type| {
            let mut parts = vec![Type::of(ty.elem(), 1)];
            if ty.is_array() {
                parts.push(Type::I64);
                parts.extend(vec![Type::of(PrimType::I64, 1); 1 + ty.rank()]);
            }
            parts
        };
        self.saved.iter().flat_map(parts).collect()
    }

    /// `models` are likely to have the shapes of the first values of each round.
    pub(super) fn empty(
        &self,
        out: &mut Builder,
        rounds: Option<Atom>,
        models: &[Atom],
    ) -> Vec<Atom> {
        let (mut tape, room) = (Vec::new(), rounds.unwrap_or(FIRST_ROUNDS));
        for (at, ty) in self.saved.iter().enumerate() {
            if ty.is_array() {
                let expected = rounds.zip(models.get(at)).map_or(ZERO, |(rounds, &model)| {
                    out.product(&[&[rounds], &out.shape(model)[..]].concat())
                });
                tape.extend([out.blank(ty.elem(), &[expected]), ZERO]);
                tape.extend((0..=ty.rank()).map(|_| out.blank(PrimType::I64, &[room])));
            } else {
                tape.push(out.blank(ty.elem(), &[room]));
            }
        }
        tape
    }

    /// Consumes `tape`. Columns grow unless the tape [was made](Self::empty) for all rounds.
    pub(super) fn write(
        out: &mut Builder,
        mut tape: &[Atom],
        round: Atom,
        values: &[Atom],
        grows: bool,
    ) -> Vec<Atom> {
        let mut written = Vec::new();
        for &value in values {
            let (shape, mut scalars) = (out.shape(value), vec![value]);
            if !shape.is_empty() {
                let [buffer, start] = next(&mut tape, 2).try_into().expect("these are two");
                let len = out.product(&shape);
                let end = out.binary(Op::Add, start, len);
                let (buffer, view) =
                    (with_room(out, buffer, start, end), dense(out, start, &shape));
                written.extend([out.update(buffer, view, value), end]);
                scalars = [&[start], &shape[..]].concat();
            }
            for (&column, scalar) in next(&mut tape, scalars.len()).iter().zip(scalars) {
                let end = out.binary(Op::Add, round, ONE);
                let column = if grows { with_room(out, column, round, end) } else { column };
                written.push(out.update(column, row_view(&[round], &[end]), scalar));
            }
        }
        written
    }

    /// The values of a round. Its arrays are views of the tape.
    pub(super) fn read(&self, out: &mut Builder, mut tape: &[Atom], round: Atom) -> Vec<Atom> {
        let value = |ty: &Type| {
            if !ty.is_array() {
                return out.index(next(&mut tape, 1)[0], &[round]);
            }
            let (buffer, columns) = (next(&mut tape, 2)[0], next(&mut tape, 1 + ty.rank()));
            let scalars = columns.iter().map(|&column| out.index(column, &[round])).collect_vec();
            let view = dense(out, scalars[0], &scalars[1..]);
            out.view(buffer, view)
        };
        self.saved.iter().map(value).collect()
    }
}

/// Where a flat buffer holds an array in row-major order.
fn dense(out: &mut Builder, start: Atom, shape: &[Atom]) -> View {
    let axis =
        |dim: usize| Axis { along: 0, len: shape[dim], step: out.product(&shape[dim + 1..]) };
    View { start: [start][..].into(), axes: (0..shape.len()).map(axis).collect() }
}

/// A buffer of at least `needed` elements that starts with the `used` ones of this one.
fn with_room(out: &mut Builder, buffer: Atom, used: Atom, needed: Atom) -> Atom {
    let (ty, is_enough) = (out.type_of(buffer), out.binary(Op::Le, needed, out.size(buffer, 0)));
    let roomy = out.branch(is_enough, &[ty], |out, is_enough| {
        if is_enough {
            return yielding(vec![buffer]);
        }
        let size = out.binary(Op::Add, needed, used);
        let prefix = row_view(&[], &[used]);
        let (larger, old) = (out.blank(ty.elem(), &[size]), out.view(buffer, prefix.clone()));
        yielding(vec![out.update(larger, prefix, old)])
    });
    roomy.args[0]
}
