//! The operations that reductions and scans combine values with.

use cl_safe::Result;

use crate::engine::recipe::Recipe;
use crate::expression::Expr;
use crate::expression::trace::Node;
use crate::expression::types::{Kind, Number};
use crate::expression::values::{PRIVATE, Values};

type Combine<'f> = Box<dyn FnOnce(&[Node], &[Node]) -> Vec<Node> + 'f>;

/// An associative operation and its identity, on values of any number of members.
pub(super) struct Operation<'f> {
    identity: Vec<Node>,
    combine: Combine<'f>,
    /// Whether the order of the two operands makes no difference, which lets a reduction be faster.
    commutes: bool,
}

/// Where the total of all the elements goes.
pub(super) enum Total {
    Nowhere,
    /// Into the report, up to this many members.
    Host(usize),
    /// Into the first elements of these buffers.
    Device(Vec<usize>),
}

impl<'f> Operation<'f> {
    pub(super) fn new<V: Values>(identity: V, combine: impl FnOnce(V, V) -> V + 'f) -> Self {
        let combine: Combine<'f> =
            Box::new(|a, b| combine(V::from_nodes(a, PRIVATE), V::from_nodes(b, PRIVATE)).nodes());
        Self { identity: identity.nodes(), combine, commutes: false }
    }

    pub(super) fn commuting(self) -> Self {
        Self { commutes: true, ..self }
    }

    pub(super) fn sum<T: Number>() -> Self {
        Self::new(Expr::literal(T::from_word(0)), |a, b| a + b).commuting()
    }

    /// Returns the sum of counts up to `len`.
    pub(super) fn count(len: usize) -> Self {
        if Kind::counting(len) == Kind::U32 { Self::sum::<u32>() } else { Self::sum::<u64>() }
    }

    /// Returns the operation that starts afresh in each segment. Its values have one more member in
    /// front, which counts the segments that start in them.
    ///
    /// That count never depends on the other members, so it is right whatever this operation does.
    pub(super) fn segmented(self, count: Kind) -> Self {
        let identity = [&[Node::literal(count, 0)], &self.identity[..]].concat();
        let combine: Combine<'f> = Box::new(move |a, b| {
            let starts_afresh = Node::apply(Kind::BOOL, "$0 != 0", &b[..1]);
            let joined = (self.combine)(&a[1..], &b[1..]).into_iter().zip(&b[1..]);
            let members = joined.map(|(joined, &own)| starts_afresh.select(own, joined));
            [Node::apply(count, "$0 + $1", &[a[0], b[0]])].into_iter().chain(members).collect()
        });
        Self { identity, combine, commutes: false }
    }

    /// Adds the functions that `operation.cl` declares, apart from `evaluate`.
    pub(super) fn add_to(self, recipe: &mut Recipe<'_>, total: Total) -> Result<()> {
        recipe.members = self.identity.iter().map(|it| it.kind).collect();
        if self.commutes {
            recipe.define("COMMUTES");
        }
        recipe.function("Value", "identity(ulong i", |_| Ok(self.identity))?;
        recipe.function("Value", "combine(Value a, Value b", |recipe| {
            Ok((self.combine)(&recipe.members_of("a"), &recipe.members_of("b")))
        })?;
        recipe.function("void", "deliver(Value total", |recipe| {
            for (at, member) in recipe.members_of("total").into_iter().enumerate() {
                match &total {
                    Total::Host(members) if at < *members => {
                        Node::statement(&format!("RESULTS[{at}] = $0"), &[member.to_word()]);
                    }
                    Total::Device(buffers) => {
                        Node::statement(&format!("*b{} = $0", buffers[at]), &[member])
                    }
                    _ => {}
                }
            }
            Ok(Vec::new())
        })
    }
}
