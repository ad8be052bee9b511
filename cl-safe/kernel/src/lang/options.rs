//! `Option`, and the `Result` of an atomic's `compare_exchange`.

use super::control::{Branch, check};
use super::expr::{Expr, tuple};
use super::integers::methods;
use super::places::blank;
use super::value::Value;

pub fn some<T>(value: Expr<T>) -> Expr<Option<T>> {
    tuple((Expr::literal(true), value)).retyped()
}

pub fn none<T: Value>() -> Expr<Option<T>> {
    tuple((Expr::literal(false), blank::<T>(|_| ()))).retyped()
}

#[doc(hidden)]
impl Expr<bool> {
    pub fn then_some<T: Value>(self, value: Expr<T>) -> Expr<Option<T>> {
        tuple((self, self.select::<T>(value, blank(|_| ())))).retyped()
    }

    pub fn then<T: Value>(self, value: impl FnOnce() -> Expr<T>) -> Expr<Option<T>> {
        Branch::begin(self).then(some(value())).end(none())
    }
}

#[doc(hidden)]
impl<T: Value> Expr<Option<T>> {
    methods! {
        is_some(option) -> bool = option.member::<bool>(0).__read();
        is_none(option) -> bool = !option.is_some();
        unwrap(option) -> T = option.expect("called `Option::unwrap()` on a `None` value");
        unwrap_or(option, other: T) -> T = option.is_some().select(option.value(), other);
        or(option, other: Option<T>) -> Option<T> = option.is_some().select(option, other);
    }

    fn value(self) -> Expr<T> {
        self.member::<T>(1).__read()
    }

    #[track_caller]
    pub fn expect(self, message: &'static str) -> Expr<T> {
        _ = check(self.is_some(), message);
        self.value()
    }

    pub fn unwrap_or_else(self, other: impl FnOnce() -> Expr<T>) -> Expr<T> {
        Branch::begin(self.is_some()).then(self.value()).end(other())
    }

    pub fn map_or<U: Value>(
        self,
        other: Expr<U>,
        function: impl FnOnce(Expr<T>) -> Expr<U>,
    ) -> Expr<U> {
        Branch::begin(self.is_some()).then(function(self.value())).end(other)
    }

    pub fn and_then<U: Value>(
        self,
        function: impl FnOnce(Expr<T>) -> Expr<Option<U>>,
    ) -> Expr<Option<U>> {
        self.map_or(none(), function)
    }

    pub fn map<U: Value>(self, function: impl FnOnce(Expr<T>) -> Expr<U>) -> Expr<Option<U>> {
        self.and_then(|value| some(function(value)))
    }

    pub fn is_some_and(self, condition: impl FnOnce(Expr<T>) -> Expr<bool>) -> Expr<bool> {
        self.map_or(Expr::literal(false), condition)
    }
}

#[doc(hidden)]
impl<T: Value> Expr<Option<&T>> {
    methods! {
        copied(option) -> Option<T> = tuple((option.is_some(), option.value().__deref().__read())).retyped();
    }
}

#[doc(hidden)]
impl<T> Expr<Result<T, T>> {
    methods! {
        is_ok(result) -> bool = result.member::<bool>(0).__read();
        is_err(result) -> bool = !result.is_ok();
    }
}
