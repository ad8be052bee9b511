//! The part of libclang that the parsers need, without `unsafe` for its users.
//!
//! bindgen cannot do their whole job: it knows neither address spaces nor images, and passes over
//! some attributes in silence.

#![allow(non_upper_case_globals, reason = "libclang's constants are matched by their own names")]

use std::ffi::{CStr, CString};
use std::marker::PhantomData;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, ensure};
use clang_sys::*;

pub(super) const GLOBAL: u32 = 1;
pub(super) const LOCAL: u32 = 2;
pub(super) const CONSTANT: u32 = 3;
pub(super) const GENERIC: u32 = 5;

/// One parsed file, with all that it includes.
pub(super) struct Unit {
    index: CXIndex,
    raw: CXTranslationUnit,
}

/// A declaration, a macro or an `#include`.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a>(CXCursor, PhantomData<&'a Unit>);

#[derive(Clone, Copy)]
pub(super) struct Type<'a>(CXType, PhantomData<&'a Unit>);

/// The bytes of a file that something takes. For the result of a macro, those of its use.
#[derive(PartialEq)]
pub(super) struct Span {
    pub(super) file: PathBuf,
    pub(super) bytes: Range<usize>,
}

pub(super) struct Diagnostic {
    pub(super) line: u32,
    /// Where it is, unless that is in no file.
    pub(super) span: Option<Span>,
    /// With the file, the line and the column, as clang prints it.
    pub(super) text: String,
}

pub(super) enum Number {
    Integer(i128),
    Float(f64),
}

/// Loads libclang for this thread.
pub(super) fn load() -> Result<()> {
    if is_loaded() {
        return Ok(());
    }
    clang_sys::load().map_err(|cause| {
        anyhow!(
            "libclang could not be loaded: {cause}\n\
             Install it (on Debian: libclang-dev), or set LIBCLANG_PATH to its folder."
        )
    })
}

/// The folder of clang's own headers, which has the types of OpenCL C.
///
/// A library has no reliable way to find it for a device's target, but finds it for the host's.
pub(super) fn own_headers() -> Result<&'static Path> {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    if let Some(folder) = FOLDER.get() {
        return Ok(folder);
    }
    let text = b"#define _OPENCL_BASE_H_\n#include <opencl-c-base.h>";
    let unit = Unit::parse(&[("probe.c".as_ref(), text)], &[])?;
    let directive =
        unit.items().into_iter().find(|item| item.kind() == CXCursor_InclusionDirective);
    let folder = directive.and_then(|directive| Some(directive.included_file()?.parent()?.to_owned())).context(
        "libclang does not find its own header opencl-c-base.h; on Debian, install libclang-dev",
    )?;
    Ok(FOLDER.get_or_init(|| folder))
}

/// Defines methods that pass the wrapped value to one function of libclang.
macro_rules! getters {
    ($($(#[$doc:meta])* $name:ident -> $result:ty = $function:ident $(then $convert:expr)?;)*) => {$(
        $(#[$doc])*
        pub(super) fn $name(self) -> $result {
            // SAFETY: the value's unit is alive, and the function takes a value of any kind.
            let answer = unsafe { $function(self.0) };
            $(let answer = $convert(answer);)?
            answer
        }
    )*};
}

impl Unit {
    /// Parses the first of `files`, each of which has its text in place of what is at its path.
    pub(super) fn parse(files: &[(&Path, &[u8])], arguments: &[String]) -> Result<Self> {
        load()?;
        let name = |path: &Path| {
            let name = path.to_str().with_context(|| format!("{} is not Unicode", path.display()));
            anyhow::Ok(CString::new(name?)?)
        };
        let names = files.iter().map(|(path, _)| name(path)).collect::<Result<Vec<_>>>()?;
        let arguments: Vec<_> =
            arguments.iter().map(|argument| CString::new(&**argument)).collect::<Result<_, _>>()?;
        let arguments: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
        let unsaved = names.iter().zip(files).map(|(name, (_, text))| CXUnsavedFile {
            Filename: name.as_ptr(),
            Contents: text.as_ptr().cast(),
            Length: text.len() as _,
        });
        let mut unsaved: Vec<_> = unsaved.collect();
        let options = CXTranslationUnit_DetailedPreprocessingRecord;
        // SAFETY: every pointer is to live data of the length that goes with it.
        unsafe {
            let mut unit = Self { index: clang_createIndex(0, 0), raw: null_mut() };
            let (list, count) = (arguments.as_ptr(), arguments.len() as _);
            let status = clang_parseTranslationUnit2(
                unit.index,
                names[0].as_ptr(),
                list,
                count,
                unsaved.as_mut_ptr(),
                unsaved.len() as _,
                options,
                &mut unit.raw,
            );
            ensure!(
                status == CXError_Success,
                "clang could not parse {} with these options",
                files[0].0.display()
            );
            Ok(unit)
        }
    }

    pub(super) fn errors(&self) -> Vec<Diagnostic> {
        // SAFETY: the unit is alive, and each diagnostic is used only until it is disposed of.
        let error = |index| unsafe {
            let diagnostic = clang_getDiagnostic(self.raw, index);
            let (mut file, mut line, mut offset) = (null_mut(), 0, 0);
            let location = clang_getDiagnosticLocation(diagnostic);
            clang_getExpansionLocation(location, &mut file, &mut line, null_mut(), &mut offset);
            let bytes = offset as usize..offset as usize;
            let style = CXDiagnostic_DisplaySourceLocation | CXDiagnostic_DisplayColumn;
            let is_error = clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error;
            let error = is_error.then(|| Diagnostic {
                line,
                span: path_of(file).map(|file| Span { file, bytes }),
                text: string(clang_formatDiagnostic(diagnostic, style)),
            });
            clang_disposeDiagnostic(diagnostic);
            error
        };
        // SAFETY: the unit is alive.
        (0..unsafe { clang_getNumDiagnostics(self.raw) }).filter_map(error).collect()
    }

    /// What is at the top level of the user's files: first the directives, then the declarations.
    pub(super) fn items(&self) -> Vec<Cursor<'_>> {
        // SAFETY: the unit is alive.
        let all = cursor(unsafe { clang_getTranslationUnitCursor(self.raw) }).children();
        all.into_iter().filter(|item| item.is_the_users()).collect()
    }
}

impl Drop for Unit {
    fn drop(&mut self) {
        // SAFETY: both are owned, and nothing borrows them any more. A null unit is allowed.
        unsafe {
            clang_disposeTranslationUnit(self.raw);
            clang_disposeIndex(self.index);
        }
    }
}

impl<'a> Cursor<'a> {
    getters! {
        kind -> CXCursorKind = clang_getCursorKind;
        name -> String = clang_getCursorSpelling then string;
        /// The symbol of a function.
        symbol -> String = clang_Cursor_getMangling then string;
        ty -> Type<'a> = clang_getCursorType then ty;
        /// What a typedef stands for.
        underlying_type -> Type<'a> = clang_getTypedefDeclUnderlyingType then ty;
        integer_type_of_enum -> Type<'a> = clang_getEnumDeclIntegerType then ty;
        enumerator_value -> i64 = clang_getEnumConstantDeclValue;
        offset_in_bits -> i64 = clang_Cursor_getOffsetOfField;
        is_definition -> bool = clang_isCursorDefinition then is_set;
        is_invalid -> bool = clang_isInvalidDeclaration then is_set;
        /// The declaration that a name or a call refers to.
        referenced -> Self = clang_getCursorReferenced then cursor;
        definition -> Self = clang_getCursorDefinition then cursor;
        /// The file that an `#include` has found.
        included_file -> Option<PathBuf> = clang_getIncludedFile then path_of;
    }

    pub(super) fn children(self) -> Vec<Self> {
        extern "C" fn push(child: CXCursor, _: CXCursor, all: CXClientData) -> CXChildVisitResult {
            // SAFETY: this is the vector below, which nothing else uses during the visit.
            unsafe { &mut *all.cast::<Vec<CXCursor>>() }.push(child);
            CXChildVisit_Continue
        }
        let mut all = Vec::<CXCursor>::new();
        // SAFETY: the unit is alive, and the callback gets the vector that it expects.
        unsafe { clang_visitChildren(self.0, push, (&raw mut all).cast()) };
        all.into_iter().map(cursor).collect()
    }

    /// Whether both are written by the same tokens, as an expression and its implicit conversion are.
    pub(super) fn has_extent_of(self, other: Self) -> bool {
        // SAFETY: the unit of both cursors is alive.
        let [own, other] = [self, other].map(|one| unsafe { clang_getCursorExtent(one.0) });
        // SAFETY: the function only compares the two values.
        unsafe { clang_equalRanges(own, other) != 0 }
    }

    /// Whether it is in a file, and that is not one of clang's own.
    pub(super) fn is_the_users(self) -> bool {
        // SAFETY: the unit is alive.
        let is_system = unsafe { clang_Location_isInSystemHeader(clang_getCursorLocation(self.0)) };
        is_system == 0 && self.span().is_some()
    }

    pub(super) fn line(self) -> u32 {
        let (mut line, unused) = (0, null_mut());
        // SAFETY: the unit is alive, and null stands for a result that is not wanted.
        unsafe {
            let location = clang_getCursorLocation(self.0);
            clang_getExpansionLocation(location, null_mut(), &mut line, unused, unused);
        }
        line
    }

    pub(super) fn span(self) -> Option<Span> {
        // SAFETY: the unit is alive.
        let [(file, start), (last_file, end)] = unsafe {
            let extent = clang_getCursorExtent(self.0);
            [clang_getRangeStart(extent), clang_getRangeEnd(extent)].map(|location| {
                let (mut file, mut offset) = (null_mut(), 0);
                clang_getExpansionLocation(
                    location,
                    &mut file,
                    null_mut(),
                    null_mut(),
                    &mut offset,
                );
                (file, offset as usize)
            })
        };
        let end = if last_file == file { end.max(start) } else { start };
        Some(Span { file: path_of(file)?, bytes: start..end })
    }

    /// A function's declaration with its attributes, after macros have been expanded.
    pub(super) fn printed(self) -> String {
        // SAFETY: the unit is alive, and the policy is used only until it is disposed of.
        unsafe {
            let policy = clang_getCursorPrintingPolicy(self.0);
            clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_TerseOutput, 1);
            let text = string(clang_getCursorPrettyPrinted(self.0, policy));
            clang_PrintingPolicy_dispose(policy);
            text
        }
    }

    /// The initial value of a variable, if that is a number.
    pub(super) fn value(self) -> Option<Number> {
        // SAFETY: the unit is alive, and the result is used only until it is disposed of.
        unsafe {
            let result = Some(clang_Cursor_Evaluate(self.0)).filter(|result| !result.is_null())?;
            let number = match clang_EvalResult_getKind(result) {
                CXEval_Int if clang_EvalResult_isUnsignedInt(result) != 0 => {
                    Some(Number::Integer(clang_EvalResult_getAsUnsigned(result).into()))
                }
                CXEval_Int => Some(Number::Integer(clang_EvalResult_getAsLongLong(result).into())),
                CXEval_Float => Some(Number::Float(clang_EvalResult_getAsDouble(result))),
                _ => None,
            };
            clang_EvalResult_dispose(result);
            number
        }
    }
}

impl<'a> Type<'a> {
    getters! {
        spelling -> String = clang_getTypeSpelling then string;
        /// The same type without typedefs.
        canonical -> Self = clang_getCanonicalType then ty;
        declaration -> Cursor<'a> = clang_getTypeDeclaration then cursor;
        pointee -> Self = clang_getPointeeType then ty;
        /// Of an array or a vector.
        element -> Self = clang_getElementType then ty;
        element_count -> i64 = clang_getNumElements;
        /// What an atomic type holds.
        value_type -> Self = clang_Type_getValueType then ty;
        is_volatile -> bool = clang_isVolatileQualifiedType then is_set;
        is_const -> bool = clang_isConstQualifiedType then is_set;
        /// Negative if it is incomplete.
        size -> i64 = clang_Type_getSizeOf;
        align -> i64 = clang_Type_getAlignOf;
    }

    pub(super) fn kind(self) -> CXTypeKind {
        self.0.kind
    }

    /// One of the constants for address spaces, or another number for a value or for `private`.
    pub(super) fn address_space(self) -> u32 {
        // SAFETY: the unit is alive, and the type is a valid one.
        if self.kind() == CXType_Invalid { 0 } else { unsafe { clang_getAddressSpace(self.0) } }
    }

    /// The same for every use of one struct or union in one unit.
    pub(super) fn identity(self) -> usize {
        self.canonical().declaration().0.data[0].addr()
    }

    /// Those of a struct or a union, members with no name included.
    pub(super) fn fields(self) -> Vec<Cursor<'a>> {
        extern "C" fn push(field: CXCursor, all: CXClientData) -> CXVisitorResult {
            // SAFETY: this is the vector below, which nothing else uses during the visit.
            unsafe { &mut *all.cast::<Vec<CXCursor>>() }.push(field);
            CXVisit_Continue
        }
        let mut all = Vec::<CXCursor>::new();
        // SAFETY: the unit is alive, and the callback gets the vector that it expects.
        unsafe { clang_Type_visitFields(self.0, push, (&raw mut all).cast()) };
        all.into_iter().map(cursor).collect()
    }
}

fn cursor<'a>(raw: CXCursor) -> Cursor<'a> {
    Cursor(raw, PhantomData)
}

fn ty<'a>(raw: CXType) -> Type<'a> {
    Type(raw, PhantomData)
}

fn is_set(flag: u32) -> bool {
    flag != 0
}

/// `file` is null, or is of a unit that is alive.
fn path_of(file: CXFile) -> Option<PathBuf> {
    // SAFETY: `file` is not null, and its unit is alive.
    (!file.is_null()).then(|| string(unsafe { clang_getFileName(file) }).into())
}

/// Takes over a string that libclang has just given.
fn string(raw: CXString) -> String {
    // SAFETY: the string is read, if it is not null, before it is disposed of.
    unsafe {
        let start = clang_getCString(raw);
        let text = if start.is_null() {
            "".into()
        } else {
            CStr::from_ptr(start).to_string_lossy().into_owned()
        };
        clang_disposeString(raw);
        text
    }
}
