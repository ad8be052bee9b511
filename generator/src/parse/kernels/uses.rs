//! Finds what a function does with its pointers to global memory.

use std::collections::{BTreeSet, HashMap};

use clang_sys::*;

use super::signatures::parameters;
use crate::model::kernels::Pointer;
use crate::parse::libclang::{self, Cursor, GENERIC, GLOBAL};

/// For each pointer of a function that is not `const`: the pointers that it is copied to, or `None`
/// if the function may write through it.
pub(super) type Uses = HashMap<String, Option<BTreeSet<Pointer>>>;

/// A function's syntax tree, as a list in which each node has the index of its parent.
struct Tree<'a> {
    function: String,
    nodes: Vec<Node<'a>>,
}

struct Node<'a> {
    cursor: Cursor<'a>,
    parent: usize,
    /// Its position among its parent's children.
    position: usize,
}

/// What an expression that starts from the name of a pointer stands for.
#[derive(Clone, Copy)]
enum Stage {
    Variable,
    /// An address in the buffer.
    Address,
    /// An element of the buffer or a part of one, which has not been read yet.
    Place,
}

/// What the parent of an expression makes of it.
enum Step {
    Becomes(Stage),
    Harmless,
    MayWrite,
}

/// A pointer that the function never names has no entry.
pub(super) fn uses_in(function: Cursor<'_>) -> Uses {
    let (tree, mut uses) = (Tree::new(function), Uses::new());
    for (at, Node { cursor, .. }) in tree.nodes.iter().enumerate() {
        if cursor.kind() == CXCursor_DeclRefExpr && can_write(cursor.referenced()) {
            let entry = uses.entry(cursor.name()).or_insert_with(|| Some(BTreeSet::new()));
            if entry.as_mut().is_some_and(|copies| !tree.only_reads(at, copies)) {
                *entry = None;
            }
        }
    }
    uses
}

/// The names of a function's pointers to global memory that are not `const`.
pub(super) fn writable_in(function: Cursor<'_>) -> BTreeSet<String> {
    let nodes = Tree::new(function).nodes.into_iter().map(|node| node.cursor);
    nodes.filter(|cursor| can_write(*cursor)).map(Cursor::name).collect()
}

/// Whether `declaration` is of a pointer through which global memory can be written.
fn can_write(declaration: Cursor<'_>) -> bool {
    let ty = declaration.ty().canonical();
    let (target, space) = match ty.kind() {
        CXType_Pointer => (ty.pointee(), ty.pointee()),
        // clang has the qualifiers of an array either on the array or on its elements.
        CXType_IncompleteArray if !ty.is_const() => (ty.element(), ty),
        _ => return false,
    };
    matches!(declaration.kind(), CXCursor_ParmDecl | CXCursor_VarDecl)
        && !target.is_const()
        && (is_in_buffer(space) || is_in_buffer(target))
}

fn is_in_buffer(ty: libclang::Type<'_>) -> bool {
    matches!(ty.address_space(), GLOBAL | GENERIC)
}

/// libclang shows a parameter that is declared as an array, and each use of it, with that type.
fn is_address(ty: libclang::Type<'_>) -> bool {
    matches!(ty.kind(), CXType_Pointer | CXType_IncompleteArray)
}

impl<'a> Tree<'a> {
    fn new(function: Cursor<'a>) -> Self {
        let mut nodes = vec![Node { cursor: function, parent: 0, position: 0 }];
        // The list grows while it is read. A long sum would nest too deeply for recursion.
        let mut parent = 0;
        while let Some(children) = nodes.get(parent).map(|node| node.cursor.children()) {
            let children = children.into_iter().enumerate();
            nodes.extend(children.map(|(position, cursor)| Node { cursor, parent, position }));
            parent += 1;
        }
        Self { function: function.name(), nodes }
    }

    /// Follows the name at `at` outwards, and adds the pointers that it is copied to.
    fn only_reads(&self, mut at: usize, copies: &mut BTreeSet<Pointer>) -> bool {
        let mut stage = Stage::Variable;
        loop {
            let node = &self.nodes[at];
            let step = match (self.nodes[node.parent].cursor.kind(), stage) {
                (CXCursor_ParenExpr, _) => Step::Becomes(stage),
                // That is `sizeof` and its like.
                (CXCursor_UnaryExpr, _) => Step::Harmless,
                (_, Stage::Variable) => self.after_variable(node),
                (_, Stage::Address) => self.after_address(node, copies),
                (_, Stage::Place) => self.after_place(node),
            };
            match step {
                Step::Becomes(next) => (at, stage) = (node.parent, next),
                Step::Harmless => return true,
                Step::MayWrite => return false,
            }
        }
    }

    /// The variable is read, stepped or assigned to, unless its own address is taken.
    fn after_variable(&self, node: &Node<'a>) -> Step {
        let result = self.nodes[node.parent].cursor.ty().canonical();
        match is_address(result) && !is_address(result.pointee()) {
            true => Step::Becomes(Stage::Address),
            false => Step::MayWrite,
        }
    }

    fn after_address(&self, node: &Node<'a>, copies: &mut BTreeSet<Pointer>) -> Step {
        let parent = self.nodes[node.parent].cursor;
        let result = parent.ty().canonical();
        if node.cursor.ty().canonical().pointee().is_const() {
            return Step::Harmless;
        }
        match parent.kind() {
            CXCursor_ArraySubscriptExpr | CXCursor_MemberRefExpr => Step::Becomes(Stage::Place),
            CXCursor_UnaryOperator if is_in_buffer(result) => Step::Becomes(Stage::Place),
            // libclang has no kind for an implicit conversion, nor for `->xy`.
            CXCursor_UnexposedExpr if parent.children().len() == 1 => match result.kind() {
                CXType_Bool => Step::Harmless,
                _ if is_address(result) => Step::Becomes(Stage::Address),
                _ if parent.has_extent_of(node.cursor) => Step::MayWrite,
                _ => Step::Becomes(Stage::Place),
            },
            CXCursor_CStyleCastExpr if result.kind() == CXType_Void => Step::Harmless,
            CXCursor_CStyleCastExpr if result.pointee().is_const() => Step::Harmless,
            CXCursor_ConditionalOperator if node.position == 0 => Step::Harmless,
            CXCursor_ConditionalOperator => Step::Becomes(Stage::Address),
            CXCursor_UnaryOperator | CXCursor_BinaryOperator if !is_address(result) => {
                Step::Harmless
            }
            CXCursor_BinaryOperator => {
                let left = parent.children()[0];
                // Of two pointers, the second is assigned to the first.
                if node.position == 1 && is_address(left.ty().canonical()) {
                    if left.kind() != CXCursor_DeclRefExpr {
                        return Step::MayWrite;
                    }
                    copies.insert((self.function.clone(), left.name()));
                }
                Step::Becomes(Stage::Address)
            }
            CXCursor_VarDecl if can_write(parent) => {
                copies.insert((self.function.clone(), parent.name()));
                Step::Harmless
            }
            CXCursor_CallExpr => {
                let callee = parent.referenced().definition();
                let own = node.position.checked_sub(1).and_then(|at| parameters(callee).nth(at));
                let Some(own) = own.filter(|_| callee.is_the_users()) else {
                    return Step::MayWrite;
                };
                copies.insert((callee.name(), own.name()));
                Step::Harmless
            }
            CXCursor_CompoundStmt | CXCursor_IfStmt | CXCursor_ForStmt | CXCursor_WhileStmt => {
                Step::Harmless
            }
            _ => Step::MayWrite,
        }
    }

    fn after_place(&self, node: &Node<'a>) -> Step {
        let above = &self.nodes[node.parent];
        let (parent, own) = (above.cursor, node.cursor.ty().canonical());
        let result = parent.ty().canonical();
        match parent.kind() {
            CXCursor_MemberRefExpr | CXCursor_ArraySubscriptExpr => Step::Becomes(Stage::Place),
            CXCursor_UnexposedExpr if own.kind() == CXType_ConstantArray => {
                Step::Becomes(Stage::Address)
            }
            CXCursor_UnexposedExpr if parent.children().len() == 1 => {
                let user = self.nodes[above.parent].cursor;
                let is_left_operand = above.position == 0
                    && matches!(
                        user.kind(),
                        CXCursor_BinaryOperator
                            | CXCursor_CompoundAssignOperator
                            | CXCursor_ParenExpr
                    );
                // Inside a macro, `.wzyx` has both the type and the extent of its vector.
                let may_be_swizzle = own.kind() == CXType_ExtVector
                    && is_left_operand
                    && user.span() == parent.span();
                let is_read = parent.has_extent_of(node.cursor) && result.size() == own.size();
                if is_read && !may_be_swizzle {
                    Step::Harmless
                } else {
                    Step::Becomes(Stage::Place)
                }
            }
            CXCursor_UnaryOperator if is_address(result) && !is_address(own) => {
                Step::Becomes(Stage::Address)
            }
            _ => Step::MayWrite,
        }
    }
}
