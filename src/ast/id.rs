//! Arenas and their indices, wrapped so that they have a JSON form: a list, and a position in it.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Index, IndexMut};

use la_arena::{Arena, Idx};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Expr, File, Import, Pat, Stmt, Type};

pub(crate) type ExprId = Id<Expr>;
pub(crate) type PatId = Id<Pat>;
pub(crate) type TypeId = Id<Type>;
pub(crate) type StmtId = Id<Stmt>;
pub(crate) type ImportId = Id<Import>;

/// A node of a [`File`], which is indexed by it.
pub(crate) struct Id<T>(Idx<T>);

/// All the nodes of one kind in a [`File`].
#[derive(Debug, PartialEq)]
pub(crate) struct Nodes<T>(Arena<T>);

impl<T> Id<T> {
    /// The position in the arena, for side tables.
    pub(crate) fn index(self) -> usize {
        self.0.into_raw().into_u32() as usize
    }
}

impl<T> Nodes<T> {
    pub(super) fn alloc(&mut self, node: T) -> Id<T> {
        Id(self.0.alloc(node))
    }

    pub(super) fn get(&self, id: Id<T>) -> Option<&T> {
        (id.index() < self.0.len()).then(|| &self.0[id.0])
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &T> {
        self.0.values()
    }
}

macro_rules! index_file {
    ($($arena:ident: $node:ty),*) => {$(
        impl Index<Id<$node>> for File {
            type Output = $node;

            fn index(&self, id: Id<$node>) -> &$node {
                &self.$arena.0[id.0]
            }
        }

        impl IndexMut<Id<$node>> for File {
            fn index_mut(&mut self, id: Id<$node>) -> &mut $node {
                &mut self.$arena.0[id.0]
            }
        }
    )*};
}

index_file!(exprs: Expr, pats: Pat, types: Type, stmts: Stmt, imports: Import);

// Deriving these would ask the same of `T`.

impl<T> Copy for Id<T> {}

impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Eq for Id<T> {}

impl<T> PartialEq for Id<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Hash for Id<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T> fmt::Debug for Id<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T> Default for Nodes<T> {
    fn default() -> Self {
        Self(Arena::new())
    }
}

impl<T> Serialize for Id<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.index().serialize(serializer)
    }
}

impl<'de, T> Deserialize<'de> for Id<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Idx::from_raw(u32::deserialize(deserializer)?.into())))
    }
}

impl<T: Serialize> Serialize for Nodes<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.values())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Nodes<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Vec::deserialize(deserializer)?.into_iter().collect()))
    }
}
