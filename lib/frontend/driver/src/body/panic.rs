//! Failed checks and panics.
//!
//! Calls of core's common panic helpers become one `mir.panic`, with the message that the helper
//! would format, so that they bring neither a call nor `core::fmt` into the module.

use std::rc::Rc;

use rustc_middle::middle::codegen_fn_attrs::CodegenFnAttrFlags;
use rustc_middle::ty;
use rustc_public::mir::{self, AssertMessage, BinOp};

use super::Translator;
use super::builder::Builder;
use crate::foreign::path_in;
use crate::module::Module;
use crate::signature::LOCATION;
use crate::text::{self, Value, quote};

const BOUNDS: &str = "index out of bounds: the len is {} but the index is {}";
const PANIC_FMT: &str = "oxide.panic_fmt";
/// `fmt::Arguments` as two words. If the second is odd, they are a literal and twice its length.
const ARGUMENTS: &str = "!mir.tuple<[!mir.ptr<ui8>, !mir.ptr<ui8>]>";

/// The function that calls of `panic_fmt` go to. Without a `formatter`, every message is a literal.
pub fn panic_fmt_function(module: &mut Module<'_>, formatter: Option<Rc<str>>) -> String {
    let location = module.location(module.site.span);
    let mut ops = Builder::new(location.clone(), 0);
    let (arguments, caller) = (ops.parameter(ARGUMENTS.into()), ops.parameter(LOCATION.into()));
    if let Some(formatter) = formatter {
        let slot = ops.alloca(ARGUMENTS);
        ops.effect("store", &[&arguments, &slot], "");
        let symbol = format!("symbol = @{}", quote(&formatter));
        let formatter =
            ops.op("address_of", &[], &symbol, text::pointer(&text::opaque("fn"), false));
        ops.effect("panic_fmt", &[&caller, &formatter, &slot], "");
    } else {
        let [start, tagged] = [0, 1].map(|index| ops.extract(&arguments, index, "!mir.ptr<ui8>"));
        let (tagged, one) = (ops.cast(&tagged, "ui64"), ops.usize(1));
        let length = ops.binary("shr", &tagged, &one, "unchecked");
        let message = ops.op("construct_struct", &[&start, &length], "", "!mir.slice<ui8>");
        ops.effect("panic", &[&caller, &message], "");
    }
    let properties = format!(
        "sym_name = \"{PANIC_FMT}\", function_type = ({ARGUMENTS}, {LOCATION}) -> (), \
         sym_visibility = \"private\", always_inline, cold, panics"
    );
    ops.finish(&properties, "", &location)
}

impl<'tcx> Translator<'_, 'tcx> {
    /// What `Location::caller()` gives here.
    pub(super) fn caller_location(&mut self) -> Value {
        let inherited = self.caller.as_ref().map(|_| None);
        let span = self.source.caller_location_span(self.source_info, inherited, self.tcx, Some);
        let Some(span) = span else { return self.caller.clone().unwrap() };
        let (file, line, column) = self.module.position(span);
        let properties = format!("file = {}, line = {line}, column = {column}", quote(&file));
        self.ops.op("location", &[], &properties, LOCATION)
    }

    pub(super) fn assert(
        &mut self,
        condition: &mir::Operand,
        expected: bool,
        message: &AssertMessage,
    ) {
        // Library code keeps these for callers that ask for overflow checks.
        let is_optional = matches!(
            message,
            AssertMessage::OverflowNeg(_)
                | AssertMessage::Overflow(BinOp::Add | BinOp::Sub | BinOp::Mul, ..)
        );
        if is_optional && !self.tcx.sess.overflow_checks() {
            return;
        }
        let mut holds = self.value(condition);
        if !expected {
            holds = self.ops.op("not", &[&holds], "", "i1");
        }
        let mut operands = vec![holds, self.caller_location()];
        let text = match message {
            AssertMessage::BoundsCheck { len, index } => {
                operands.extend([self.value(len), self.value(index)]);
                BOUNDS
            }
            _ => message.description().unwrap_or("arithmetic overflow"),
        };
        self.ops.effect(
            "assert",
            &Vec::from_iter(&operands),
            &format!("message = {}", quote(text)),
        );
    }

    /// A check that never holds, for a panic in the middle of a block.
    pub(super) fn fail(&mut self, message: &str) {
        let (never, location) = (self.ops.constant(0, "i1"), self.caller_location());
        self.ops.effect("assert", &[&never, &location], &format!("message = {}", quote(message)));
    }

    /// Ends the block with a panic, if `function` is a known way to start one.
    pub(super) fn panic_call(
        &mut self,
        function: &mir::Operand,
        arguments: &[mir::Operand],
    ) -> bool {
        let ty::FnDef(id, _) = *self.operand_type(function).kind() else { return false };
        let in_core = path_in(self.tcx, "core", id);
        let Some(path) = in_core.clone().or_else(|| path_in(self.tcx, "std", id)) else {
            return false;
        };
        let (message, values) = match path.as_str() {
            "panicking::panic"
            | "panicking::panic_nounwind"
            | "panicking::panic_nounwind_nobacktrace"
            | "panicking::panic_str_2015"
            | "option::expect_failed" => (self.value(&arguments[0]), Vec::new()),
            "panicking::begin_panic" => match self.operand_type(&arguments[0]).kind() {
                ty::Ref(_, text, _) if text.is_str() => (self.value(&arguments[0]), Vec::new()),
                _ => (self.string("Box<dyn Any>"), Vec::new()),
            },
            "option::unwrap_failed" => {
                (self.string("called `Option::unwrap()` on a `None` value"), Vec::new())
            }
            "process::abort" => (self.string("aborted"), Vec::new()),
            "panicking::panic_bounds_check" => (self.string(BOUNDS), self.swapped(arguments)),
            "slice::index::slice_index_fail" => self.slice_range_message(arguments),
            _ if path.ends_with("::len_mismatch_fail") => {
                let text = "copy_from_slice: source slice length ({}) does not match destination slice length ({})";
                (self.string(text), self.swapped(arguments))
            }
            _ if !self.module.panic_messages
                && in_core.is_some()
                && self.tcx.codegen_fn_attrs(id).flags.contains(CodegenFnAttrFlags::COLD) =>
            {
                (self.string("panic"), Vec::new())
            }
            "panicking::panic_fmt" | "panicking::panic_nounwind_fmt" => {
                self.formatted_panic(&arguments[0]);
                return true;
            }
            _ => return false,
        };
        let location = self.caller_location();
        let operands: Vec<&Value> = [&location, &message].into_iter().chain(&values).collect();
        self.ops.effect("panic", &operands, "");
        true
    }

    fn swapped(&mut self, pair: &[mir::Operand]) -> Vec<Value> {
        vec![self.value(&pair[1]), self.value(&pair[0])]
    }

    fn formatted_panic(&mut self, arguments: &mir::Operand) {
        self.module.panic_fmt_site.get_or_insert(self.module.site);
        let arguments = self.value(arguments);
        let (arguments, location) =
            (self.ops.transmute(&arguments, ARGUMENTS), self.caller_location());
        self.ops.effect(
            "call",
            &[&arguments, &location],
            &format!("callee = @{}", quote(PANIC_FMT)),
        );
        self.ops.effect("unreachable", &[], "");
    }

    /// Picks the message for a range that does not fit a slice.
    fn slice_range_message(&mut self, arguments: &[mir::Operand]) -> (Value, Vec<Value>) {
        let [start, end, length] = [0, 1, 2].map(|index| self.value(&arguments[index]));
        let past_end = self.string("range end index {} out of range for slice of length {}");
        let backwards = self.string("slice index starts at {} but ends at {}");
        let past_start = self.string("range start index {} out of range for slice of length {}");
        let mut chosen = [past_end.clone(), end.clone(), length.clone()];
        // Later cases win. Each applies if its first number exceeds its second.
        for case in
            [[&backwards, &start, &end], [&past_end, &end, &length], [&past_start, &start, &length]]
        {
            let applies = self.ops.compare("gt", case[1], case[2]);
            chosen = [0, 1, 2].map(|index| self.ops.select(&applies, case[index], &chosen[index]));
        }
        let [message, first, second] = chosen;
        (message, vec![first, second])
    }
}
