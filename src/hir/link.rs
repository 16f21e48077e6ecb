//! Finds what the parts of a functor's body mean in one of its applications.
//!
//! A piece of code or a type is always read in a [`Frame`]. Entry points start in
//! [`Frame::TOP`]. Looking a value or an abstract type up gives its definition together with the
//! frame in which to read that definition, and equal answers mean the same thing.

use rustc_hash::FxHashMap;

use super::{
    AbstractId, AbstractKind, ApplicationId, FunctorId, FunctorKind, Home, Link, Part, Program,
    ValueId, ValueKind,
};

/// One application of a functor, inside one application of each functor around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Frame(Option<u32>);

impl Frame {
    /// Outside every functor.
    pub(crate) const TOP: Self = Self(None);
}

#[derive(Clone, Copy)]
struct Activation {
    functor: FunctorId,
    /// The frame in which the functor is defined.
    enclosing: Frame,
    application: ApplicationId,
    /// The frame in which the application is written.
    caller: Frame,
}

/// Makes frames as lookups need them. Functors that each apply the one before twice make a lookup
/// take exponential time, so it spends `fuel` on each application, and gives `None` without any.
pub(crate) struct Linker<'a> {
    program: &'a Program,
    activations: Vec<Activation>,
    applied: FxHashMap<(Frame, ApplicationId), Frame>,
}

impl<'a> Linker<'a> {
    pub(crate) fn new(program: &'a Program) -> Self {
        Self { program, activations: Vec::new(), applied: FxHashMap::default() }
    }

    /// What `value` means in `frame`. The answer is not [`ValueKind::Linked`], and its scheme
    /// has the parameters of `value`'s, in the same order.
    pub(crate) fn value(
        &mut self,
        frame: Frame,
        value: ValueId,
        fuel: &mut usize,
    ) -> Option<(Frame, ValueId)> {
        match self.resolve(frame, Part::Value(value), fuel)? {
            (frame, Part::Value(value)) => Some((frame, value)),
            _ => unreachable!("a value is linked to a value"),
        }
    }

    /// What `ty` means in `frame`. The answer is not [`AbstractKind::Linked`].
    pub(crate) fn abstract_type(
        &mut self,
        frame: Frame,
        ty: AbstractId,
        fuel: &mut usize,
    ) -> Option<(Frame, AbstractId)> {
        match self.resolve(frame, Part::Type(ty), fuel)? {
            (frame, Part::Type(ty)) => Some((frame, ty)),
            _ => unreachable!("a type is linked to a type"),
        }
    }

    fn resolve(
        &mut self,
        mut frame: Frame,
        mut part: Part,
        fuel: &mut usize,
    ) -> Option<(Frame, Part)> {
        loop {
            let home = self.program.home(part);
            frame = self.frame_of(frame, home.owner);
            (frame, part) = match self.program.link(part) {
                None => return Some((frame, part)),
                Some(Link::Param) => {
                    let Activation { application, caller, .. } = self.activation(frame);
                    (caller, self.program[application].arguments[&home.key])
                }
                Some(Link::Applied { application, inner }) => {
                    let callee = self.apply(frame, application, fuel)?;
                    let FunctorKind::Defined { results } =
                        &self.program[self.activation(callee).functor].kind
                    else {
                        unreachable!("only a defined functor has a frame")
                    };
                    let key = self.program.home(inner).key;
                    (callee, results.get(&key).copied().unwrap_or(key))
                }
                Some(Link::Spec) => unreachable!("code does not name a specification"),
            };
        }
    }

    /// The frame of `owner` that is visible from `frame`.
    fn frame_of(&self, mut frame: Frame, owner: Option<FunctorId>) -> Frame {
        let Some(owner) = owner else { return Frame::TOP };
        while self.activation(frame).functor != owner {
            frame = self.activation(frame).enclosing;
        }
        frame
    }

    fn apply(
        &mut self,
        caller: Frame,
        application: ApplicationId,
        fuel: &mut usize,
    ) -> Option<Frame> {
        *fuel = fuel.checked_sub(1)?;
        if let Some(&frame) = self.applied.get(&(caller, application)) {
            return Some(frame);
        }
        let functor = Part::Functor(self.program[application].functor);
        let (enclosing, Part::Functor(functor)) = self.resolve(caller, functor, fuel)? else {
            unreachable!("a functor is linked to a functor")
        };
        let frame = Frame(Some(self.activations.len() as u32));
        self.activations.push(Activation { functor, enclosing, application, caller });
        self.applied.insert((caller, application), frame);
        Some(frame)
    }

    fn activation(&self, frame: Frame) -> Activation {
        self.activations[frame.0.expect("a functor's parts are named only inside it") as usize]
    }
}

impl Program {
    pub(crate) fn home(&self, part: Part) -> Home<Part> {
        match part {
            Part::Value(id) => self[id].home.map(Part::Value),
            Part::Type(id) => self[id].home.map(Part::Type),
            Part::Functor(id) => self[id].home.map(Part::Functor),
        }
    }

    /// What `part` stands for, unless it is defined where it is declared.
    pub(crate) fn link(&self, part: Part) -> Option<Link<Part>> {
        match part {
            Part::Value(id) => match self[id].kind {
                ValueKind::Linked(link) => Some(link.map(Part::Value)),
                _ => None,
            },
            Part::Type(id) => match self[id].kind {
                AbstractKind::Linked(link) => Some(link.map(Part::Type)),
                _ => None,
            },
            Part::Functor(id) => match self[id].kind {
                FunctorKind::Linked(link) => Some(link.map(Part::Functor)),
                FunctorKind::Defined { .. } => None,
            },
        }
    }
}

impl<Id> Home<Id> {
    fn map(self, part: fn(Id) -> Part) -> Home<Part> {
        Home { owner: self.owner, key: part(self.key) }
    }
}

impl<Id> Link<Id> {
    fn map(self, part: fn(Id) -> Part) -> Link<Part> {
        match self {
            Self::Param => Link::Param,
            Self::Applied { application, inner } => {
                Link::Applied { application, inner: part(inner) }
            }
            Self::Spec => Link::Spec,
        }
    }
}
