//! The leaves of a type: its arrays, abstract types, type variables and functions.
//!
//! The checker keeps a value as a flat list with one entry for each leaf, in the order of the
//! type. Primitives have no entry, so code without arrays costs almost nothing to check.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::hir::{AbstractId, AbstractKind, Program, Type, TypeId, TypeParamId, field_position};

/// One leaf of a type.
#[derive(Clone, Debug)]
pub(super) struct Slot {
    pub kind: Kind,
    pub ty: TypeId,
    /// How far ahead the leaves of the later constructors of each sum around it lie.
    rivals: SmallVec<[Range<usize>; 1]>,
    pub is_in_sum: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// An array or an accumulator. Neither overlaps itself.
    Array,
    Abstract(AbstractId),
    Variable(TypeParamId),
    Function,
}

/// Leaves that stand in the same place of two types. Where one type is more general than the
/// other, it has one leaf for any number of the other's.
pub(super) struct Pairing {
    pub left: Range<usize>,
    pub right: Range<usize>,
}

impl Slot {
    /// Whether this leaf and the one `distance` after it never exist together.
    pub(super) fn excludes(&self, distance: usize) -> bool {
        self.rivals.iter().any(|rivals| rivals.contains(&distance))
    }

    pub(super) fn is_abstract(&self) -> bool {
        matches!(self.kind, Kind::Abstract(_))
    }
}

pub(super) struct Layouts<'a> {
    program: &'a Program,
    known: RefCell<FxHashMap<TypeId, Rc<[Slot]>>>,
}

impl<'a> Layouts<'a> {
    pub(super) fn new(program: &'a Program) -> Self {
        Self { program, known: RefCell::default() }
    }

    pub(super) fn slots(&self, ty: TypeId) -> Rc<[Slot]> {
        if let Some(slots) = self.known.borrow().get(&ty) {
            return slots.clone();
        }
        let slots: Rc<[Slot]> = self.flatten(self.strip(ty)).into();
        self.known.borrow_mut().insert(ty, slots.clone());
        slots
    }

    fn flatten(&self, ty: TypeId) -> Vec<Slot> {
        let kind = match &self.program[ty] {
            Type::Array(..) => Kind::Array,
            &Type::Abstract(id, _) => match self.program[id].kind {
                AbstractKind::Intrinsic => Kind::Array,
                _ => Kind::Abstract(id),
            },
            &Type::Param(param) => Kind::Variable(param),
            Type::Function { .. } => Kind::Function,
            Type::Record(fields) => return self.concatenate(fields.iter().map(|field| field.1)),
            Type::Sum(variants) => {
                let (total, mut slots) = (self.count_all(self.parts(ty)), Vec::new());
                for (_, payload) in variants.iter() {
                    let payload = self.concatenate(payload.iter().copied());
                    let end = slots.len() + payload.len();
                    for mut slot in payload {
                        slot.rivals.push(end - slots.len()..total - slots.len());
                        slots.push(Slot { is_in_sum: true, ..slot });
                    }
                }
                return slots;
            }
            _ => return Vec::new(),
        };
        vec![Slot { kind, ty, rivals: SmallVec::new(), is_in_sum: false }]
    }

    pub(super) fn concatenate(&self, types: impl Iterator<Item = TypeId>) -> Vec<Slot> {
        types.flat_map(|ty| self.slots(ty).to_vec()).collect()
    }

    pub(super) fn count(&self, ty: TypeId) -> usize {
        self.slots(ty).len()
    }

    fn count_all(&self, types: impl IntoIterator<Item = TypeId>) -> usize {
        types.into_iter().map(|ty| self.count(ty)).sum()
    }

    /// `ty` without the marks and existential sizes around it.
    pub(super) fn strip(&self, ty: TypeId) -> TypeId {
        match self.program[ty] {
            Type::Marked(_, inner) | Type::Exists(_, inner) => self.strip(inner),
            _ => ty,
        }
    }

    /// The fields of a record, or the payloads of all constructors of a sum.
    pub(super) fn parts(&self, ty: TypeId) -> SmallVec<[TypeId; 8]> {
        match &self.program[self.strip(ty)] {
            Type::Record(fields) => fields.iter().map(|field| field.1).collect(),
            Type::Sum(variants) => {
                variants.iter().flat_map(|(_, payload)| &**payload).copied().collect()
            }
            _ => SmallVec::new(),
        }
    }

    /// The parameter and result of a function type.
    pub(super) fn arrow(&self, ty: TypeId) -> Option<(TypeId, TypeId)> {
        match self.program[self.strip(ty)] {
            Type::Function { param, result, .. } => Some((param, result)),
            _ => None,
        }
    }

    /// The leaves and the type of a record's field.
    pub(super) fn field(&self, record: TypeId, name: &str) -> (Range<usize>, TypeId) {
        let Type::Record(fields) = &self.program[self.strip(record)] else {
            unreachable!("only a record has fields")
        };
        let position = field_position(fields, name).expect("the record has the field");
        let earlier = if self.count(record) == 0 { &[] } else { &fields[..position] };
        let (start, ty) = (self.count_all(earlier.iter().map(|field| field.1)), fields[position].1);
        (start..start + self.count(ty), ty)
    }

    /// The first leaf of a constructor's payload.
    pub(super) fn payload(&self, sum: TypeId, name: &str) -> usize {
        let Type::Sum(variants) = &self.program[self.strip(sum)] else {
            unreachable!("only a sum has constructors")
        };
        let earlier = variants.iter().take_while(|variant| variant.0 != name);
        self.count_all(earlier.flat_map(|(_, payload)| &**payload).copied())
    }

    /// Pairs up the leaves of two types that differ only in what is abstract or variable.
    pub(super) fn align(&self, left: TypeId, right: TypeId) -> SmallVec<[Pairing; 2]> {
        let mut pairings = SmallVec::new();
        self.align_into(left, right, &mut pairings);
        pairings
    }

    fn align_into(&self, left: TypeId, right: TypeId, pairings: &mut SmallVec<[Pairing; 2]>) {
        let counts = (self.count(left), self.count(right));
        if counts == (0, 0) {
            return;
        }
        let parts = (self.parts(left), self.parts(right));
        if parts.0.is_empty() || parts.1.is_empty() {
            let (i, j) = pairings.last().map_or((0, 0), |last| (last.left.end, last.right.end));
            pairings.push(Pairing { left: i..i + counts.0, right: j..j + counts.1 });
        } else {
            for (left, right) in parts.0.into_iter().zip(parts.1) {
                self.align_into(left, right, pairings);
            }
        }
    }

    /// Which of the [parts](Self::parts) of `ty` has a leaf, and which leaf of that part it is.
    pub(super) fn part_with(&self, ty: TypeId, mut leaf: usize) -> (usize, usize) {
        for (position, part) in self.parts(ty).into_iter().enumerate() {
            match leaf.checked_sub(self.count(part)) {
                Some(rest) => leaf = rest,
                None => return (position, leaf),
            }
        }
        unreachable!("the type has the leaf")
    }

    /// The fields and constructors that lead to a leaf, as in `.left#some`.
    pub(super) fn path(&self, ty: TypeId, leaf: usize) -> String {
        let steps: Vec<_> = match &self.program[self.strip(ty)] {
            Type::Record(fields) => fields.iter().map(|(name, _)| format!(".{name}")).collect(),
            Type::Sum(variants) => {
                let steps = variants.iter().flat_map(|(name, payload)| {
                    (0..payload.len()).map(move |position| match payload.len() {
                        1 => format!("#{name}"),
                        _ => format!("#{name}.{position}"),
                    })
                });
                steps.collect()
            }
            _ => return String::new(),
        };
        let (position, leaf) = self.part_with(ty, leaf);
        format!("{}{}", steps[position], self.path(self.parts(ty)[position], leaf))
    }

    /// Whether a value of type `ty` may hold one of the type `variable`.
    pub(super) fn mentions(&self, ty: TypeId, variable: TypeParamId) -> bool {
        match &self.program[self.strip(ty)] {
            &Type::Param(param) => param == variable,
            &Type::Array(_, element) => self.mentions(element, variable),
            Type::Abstract(_, args) => args.types.iter().any(|&arg| self.mentions(arg, variable)),
            _ => self
                .slots(ty)
                .iter()
                .any(|slot| slot.kind != Kind::Function && self.mentions(slot.ty, variable)),
        }
    }
}
