//! Calls a function in OpenCL C from an expression.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use cl_kernel::{__embed, Number};
use cl_safe::{Error, Result};

use super::column::number;
use super::values::Values;
use super::{Expr, Word};

/// A function in OpenCL C that expressions can call, for code that you already have in that language.
/// New code can be safe Rust in [`closure!`](crate::closure).
///
/// `A` is the type of its arguments: one [`Expr`], or a tuple of them. `R` is the type of its result.
///
/// ```
/// use cl_algorithms::{Algorithms, Expr, Function, each};
///
/// let source = "uint gcd(uint a, uint b) {
///     while (b) { uint rest = a % b; a = b; b = rest; }
///     return a;
/// }";
/// // SAFETY: the function ends for all arguments, and touches no memory.
/// let gcd = unsafe { Function::<(Expr<u32>, Expr<u32>), u32>::new("gcd", source)? };
///
/// let queue = cl_safe::Queue::best()?;
/// let (a, b) = (queue.upload(&[12, 35])?, queue.upload(&[18, 14])?);
/// let divisors = Algorithms::new(&queue)?.map((&a, &b), |pair| gcd.call(pair))?;
/// assert_eq!(queue.download(&divisors)?, [6, 7]);
/// # Ok::<(), cl_safe::Error>(())
/// ```
pub struct Function<A, R> {
    name: Arc<str>,
    source: Arc<str>,
    signature: PhantomData<fn(A) -> R>,
}

impl<A: Values, R: Number> Function<A, R> {
    /// Takes the function called `name` from `source`. If that does not compile, the algorithm that
    /// calls it returns [`Build`](cl_safe::ErrorKind::Build) with the compiler's log. So it does if
    /// another name in `source` is one that this crate's kernels use, such as `combine`.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](cl_safe::ErrorKind::InvalidInput) if `name` is not an identifier.
    ///
    /// # Safety
    ///
    /// - The function takes numbers, and ends without undefined behaviour whatever they are. It is
    ///   also called with arguments whose result is not used, such as zeros past the last element.
    /// - Its result depends on nothing but its arguments, and it uses no barrier.
    /// - `source` is whole declarations, and leaves no macro or pragma in force that changes the
    ///   meaning of the code after it.
    pub unsafe fn new(name: &str, source: &str) -> Result<Self> {
        let is_letter = |first: char| first.is_ascii_alphabetic() || first == '_';
        if !name.starts_with(is_letter)
            || !name.chars().all(|next| is_letter(next) || next.is_ascii_digit())
        {
            return Err(Error::invalid_input(format!("{name:?} is not a name in OpenCL C")));
        }
        let source = source.trim_start_matches('\u{feff}').into();
        Ok(Self { name: name.into(), source, signature: PhantomData })
    }

    /// Calls the function.
    pub fn call(&self, arguments: A) -> Expr<R> {
        // SAFETY: `new` has checked the name, and its caller has promised that the source changes
        // nothing after it.
        unsafe { __embed::Function::require(&self.source, &self.name) };
        let words = arguments.words();
        let code = format!("user_{}({})", self.name, vec!["$"; words.len()].join(", "));
        // SAFETY: the caller of `new` has promised that the function is defined for all arguments.
        number(unsafe { Word::foreign(&code, R::SCALAR, &words) })
    }
}

impl<A, R> fmt::Debug for Function<A, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Function").field(&self.name).finish()
    }
}
