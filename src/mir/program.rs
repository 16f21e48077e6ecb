//! What a program consists of, in MIR and in JoinIR: functions, constants, entry points.

use std::fmt;
use std::ops::{Index, IndexMut};

use la_arena::{Arena, Idx};
use smol_str::SmolStr;

use crate::diagnostics::Span;
use crate::primitive::PrimType;

pub(crate) type GlobalId = Idx<Global>;
pub(crate) type SiteId = Idx<Site>;

/// A program whose functions are `F`s.
#[derive(Clone, Debug)]
pub(crate) struct Program<F> {
    /// A function calls only itself and those before it.
    pub(crate) functions: Vec<F>,
    /// A constant's definition reads only those before it.
    pub(crate) globals: Arena<Global>,
    pub(crate) entries: Vec<Entry>,
    pub(crate) sites: Arena<Site>,
}

/// A position in [`Program::functions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FuncId(pub(crate) usize);

/// A constant: computed once, before the first call that reaches it, and never consumed.
#[derive(Clone, Debug)]
pub(crate) struct Global {
    pub(crate) name: SmolStr,
    /// A function without parameters, whose results are the constant's leaves.
    pub(crate) definition: FuncId,
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) name: SmolStr,
    /// Takes the leaves of the arguments, and returns the leaves of the result.
    pub(crate) function: FuncId,
}

#[derive(Clone, Debug)]
pub(crate) struct Signature {
    pub(crate) name: SmolStr,
    /// For each parameter, whether the function consumes it.
    pub(crate) consumes: Vec<bool>,
    pub(crate) results: Vec<Type>,
    pub(crate) inline: Inline,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Inline {
    Always,
    Maybe,
    Never,
}

/// Where in the source something happens, with the calls that have been inlined around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Site {
    At(Span),
    Inlined {
        inner: SiteId,
        call: SiteId,
    },
    /// For an array operation that a pass has made of something else.
    Nowhere,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Scalar(PrimType),
    /// The element type and the rank, which is at least one.
    Array(PrimType, u32),
    /// Names an [`Output::Sink`](super::Output::Sink) inside its sweep. A sink is never
    /// passed, returned, carried or assigned.
    Sink,
}

impl Type {
    pub(crate) const I64: Self = Self::Scalar(PrimType::I64);
    pub(crate) const BOOL: Self = Self::Scalar(PrimType::Bool);

    /// A scalar if `rank` is zero, and otherwise an array.
    pub(crate) fn of(elem: PrimType, rank: usize) -> Self {
        if rank == 0 { Self::Scalar(elem) } else { Self::Array(elem, rank as u32) }
    }

    pub(crate) fn elem(self) -> PrimType {
        match self {
            Self::Scalar(elem) | Self::Array(elem, _) => elem,
            Self::Sink => panic!("a sink has no element type"),
        }
    }

    pub(crate) fn rank(self) -> usize {
        if let Self::Array(_, rank) = self { rank as usize } else { 0 }
    }

    pub(crate) fn is_array(self) -> bool {
        matches!(self, Self::Array(..))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sink => f.write_str("sink"),
            _ => write!(f, "{}{}", "[]".repeat(self.rank()), self.elem()),
        }
    }
}

impl<F> Program<F> {
    /// The place of a site, then the places of the calls inlined around it.
    pub(crate) fn trace(&self, site: SiteId) -> Vec<Span> {
        let (mut spans, mut pending) = (Vec::new(), vec![site]);
        while let Some(site) = pending.pop() {
            match self.sites[site] {
                Site::At(span) => spans.push(span),
                Site::Inlined { inner, call } => pending.extend([call, inner]),
                Site::Nowhere => {}
            }
        }
        spans
    }
}

impl<F> Index<FuncId> for Program<F> {
    type Output = F;

    fn index(&self, id: FuncId) -> &F {
        &self.functions[id.0]
    }
}

impl<F> IndexMut<FuncId> for Program<F> {
    fn index_mut(&mut self, id: FuncId) -> &mut F {
        &mut self.functions[id.0]
    }
}
