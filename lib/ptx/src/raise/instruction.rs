//! An instruction's modifiers, which its handler must use up, and the table of handlers.

use super::{Raiser, Result, requirements, units};
use crate::space;
use crate::syntax::{Instruction, Operand};
use crate::ty::Ty;
use oxide_ir::ensure;

pub(super) struct Inst<'a> {
    pub(super) opcode: &'a str,
    /// Those that have not been taken yet, in order.
    pub(super) modifiers: Vec<&'a str>,
    pub(super) operands: &'a [Operand<'a>],
}

impl<'a> Inst<'a> {
    /// Takes the first modifier that `parse` knows.
    pub(super) fn take<T>(&mut self, parse: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let found = |(at, word): (usize, &&'a str)| Some((at, parse(word)?));
        let (at, parsed) = self.modifiers.iter().enumerate().find_map(found)?;
        self.modifiers.remove(at);
        Some(parsed)
    }

    pub(super) fn has(&self, word: &str) -> bool {
        self.modifiers.contains(&word)
    }

    pub(super) fn flag(&mut self, word: &str) -> bool {
        self.choice(&[word]).is_some()
    }

    /// Takes the first modifier that is one of `words`.
    pub(super) fn choice(&mut self, words: &[&str]) -> Option<&'a str> {
        self.take(|word| words.contains(&word).then_some(word))
    }

    pub(super) fn require(&mut self, words: &[&str]) -> Result<&'a str> {
        self.choice(words).ok_or_else(|| format!("needs .{}", words.join(" or .")))
    }

    /// Takes the next type, which must be one of `allowed`.
    pub(super) fn ty(&mut self, allowed: &[Ty]) -> Result<Ty> {
        let ty = self.take(Ty::from_name).filter(|ty| allowed.contains(ty));
        ty.ok_or_else(|| {
            let names: Vec<_> = allowed.iter().map(Ty::to_string).collect();
            format!("needs a type among {}", names.join(", "))
        })
    }

    /// Takes the state space if it is one of `allowed`. Without one, addresses are generic.
    pub(super) fn space(&mut self, allowed: &[u32]) -> u32 {
        let taken = self.take(|word| space_of(word).filter(|space| allowed.contains(space)));
        taken.unwrap_or(space::GENERIC)
    }

    /// Takes `.v2`, `.v4` or `.v8`. Without one, there is one lane.
    pub(super) fn lanes(&mut self) -> usize {
        let lanes = |word| [("v2", 2), ("v4", 4), ("v8", 8)].into_iter().find(|v| v.0 == word);
        self.take(lanes).map_or(1, |(_, lanes)| lanes)
    }

    pub(super) fn operands<const N: usize>(&self) -> Result<&'a [Operand<'a>; N]> {
        self.operands.try_into().map_err(|_| self.wrong_count(N))
    }

    /// Takes the last operand if the instruction's form `has_one` beyond those that all forms have.
    pub(super) fn trailing(&mut self, has_one: bool) -> Result<Option<&'a Operand<'a>>> {
        if !has_one {
            return Ok(None);
        }
        let (last, rest) = self.operands.split_last().ok_or("has too few operands")?;
        self.operands = rest;
        Ok(Some(last))
    }

    pub(super) fn wrong_count(&self, wanted: usize) -> String {
        format!("has too {} operands", if self.operands.len() < wanted { "few" } else { "many" })
    }
}

pub(super) fn space_of(word: &str) -> Option<u32> {
    Some(match word {
        "global" => space::GLOBAL,
        "shared" | "shared::cta" => space::SHARED,
        "shared::cluster" => space::CLUSTER,
        "const" => space::CONST,
        "local" => space::LOCAL,
        "param" | "param::entry" => space::PARAM,
        _ => return None,
    })
}

impl<'a> Raiser<'a> {
    pub(super) fn instruction(&mut self, instruction: &'a Instruction<'a>) -> Result {
        let Instruction { opcode, modifiers, operands, guard, .. } = instruction;
        let inst = &mut Inst { opcode, modifiers: modifiers.clone(), operands };
        let raised = self.guarded(inst, guard.as_ref()).and_then(|()| {
            ensure!(inst.modifiers.is_empty(), "unexpected modifier .{}", inst.modifiers[0]);
            self.header.map_or(Ok(()), |header| requirements::check(instruction, header))
        });
        raised.map_err(|message| {
            format!("'{}': {message}", [&[*opcode], &modifiers[..]].concat().join("."))
        })
    }

    fn guarded(&mut self, inst: &mut Inst<'a>, guard: Option<&Operand<'a>>) -> Result {
        let Some(guard) = guard else { return self.dispatch(inst) };
        let guard = self.read(guard, Ty::Pred)?;
        if inst.opcode == "bra" {
            return self.bra(inst, Some(guard));
        }
        let after = self.emit.new_block(&[]);
        self.emit.branch_if(!guard, after);
        self.frame.is_guarded = true;
        self.dispatch(inst)?;
        self.frame.is_guarded = false;
        self.emit.enter(after);
        Ok(())
    }

    fn dispatch(&mut self, inst: &mut Inst<'a>) -> Result {
        requirements::refuse_unsupported(inst)?;
        let discards = matches!(inst.operands.first().map(|d| d.pair().0), Some(Operand::Sink));
        let may_discard =
            matches!(inst.opcode, "setp" | "lop3" | "atom" | "elect" | "match" | "mbarrier");
        ensure!(!discards || may_discard, "its result cannot be '_'");
        self.frame.accumulators.is_exempt = matches!(inst.opcode, "mov" | "wgmma");
        let is_float =
            inst.modifiers.iter().filter_map(|word| Ty::from_name(word)).any(Ty::is_float);
        match inst.opcode {
            "mma" | "wmma" | "wgmma" | "ldmatrix" | "stmatrix" | "movmatrix" | "cp"
            | "mbarrier" | "mapa" | "getctarank" | "tensormap" => units::raise(self, inst),
            "st" | "red" if inst.has("async") => units::raise(self, inst),

            "add" | "sub" | "mul" | "mad" | "div" if is_float => self.float_arithmetic(inst),
            "fma" | "rcp" | "sqrt" => self.float_arithmetic(inst),
            "rsqrt" | "sin" | "cos" | "lg2" | "ex2" | "tanh" => self.approximate(inst),
            "abs" | "neg" if is_float => self.float_sign(inst),
            "min" | "max" if is_float => self.float_min_max(inst),
            "copysign" => self.copysign(inst),
            "testp" => self.testp(inst),
            "cvt" if inst.has("pack") => self.cvt_pack(inst),
            "cvt" => self.cvt(inst),

            "add" | "sub" | "mad" if inst.has("cc") => self.carry_chain(inst),
            "addc" | "subc" | "madc" => self.carry_chain(inst),
            "add" | "sub" => self.add_sub(inst),
            "mul" | "mad" | "mul24" | "mad24" => self.multiply(inst),
            "div" | "rem" => self.divide(inst),
            "abs" | "neg" => self.sign(inst),
            "min" | "max" => self.min_max(inst),
            "sad" => self.sad(inst),
            "dp2a" | "dp4a" => self.dot_product(inst),

            "and" | "or" | "xor" | "not" | "cnot" => self.logic(inst),
            "lop3" => self.lop3(inst),
            "shl" | "shr" => self.shift(inst),
            "shf" => self.shf(inst),
            "popc" | "clz" | "brev" => self.count_or_reverse(inst),
            "bfind" => self.bfind(inst),
            "fns" => self.fns(inst),
            "bfe" => self.bfe(inst),
            "bfi" => self.bfi(inst),
            "szext" => self.szext(inst),
            "bmsk" => self.bmsk(inst),
            "prmt" => self.prmt(inst),

            "vadd" | "vsub" | "vabsdiff" | "vmin" | "vmax" | "vshl" | "vshr" | "vset" => {
                self.scalar_video(inst)
            }
            "vmad" => self.vmad(inst),
            "vadd2" | "vsub2" | "vavrg2" | "vabsdiff2" | "vmin2" | "vmax2" | "vset2" | "vadd4"
            | "vsub4" | "vavrg4" | "vabsdiff4" | "vmin4" | "vmax4" | "vset4" => {
                self.simd_video(inst)
            }

            "set" => self.set(inst),
            "setp" => self.setp(inst),
            "selp" => self.selp(inst),
            "slct" => self.slct(inst),

            "mov" => self.mov(inst),
            "cvta" => self.cvta(inst),
            "isspacep" => self.isspacep(inst),
            "alloca" | "stacksave" | "stackrestore" => self.stack(inst),
            "ld" | "ldu" => self.ld(inst),
            "st" => self.st(inst),
            "atom" | "red" => self.atom(inst),
            "prefetch" | "prefetchu" => self.prefetch(inst),
            "applypriority" | "discard" => self.cache_line(inst),
            "createpolicy" => self.createpolicy(inst),
            "pmevent" | "setmaxnreg" | "griddepcontrol" => self.hint(inst),

            "bar" | "barrier" => self.barrier(inst),
            "fence" | "membar" => self.fence(inst),
            "nanosleep" => self.nanosleep(inst),
            "shfl" => self.shfl(inst),
            "vote" => self.vote(inst),
            "match" => self.match_sync(inst),
            "redux" => self.redux(inst),
            "elect" => self.elect(inst),
            "activemask" => self.activemask(inst),

            "bra" => self.bra(inst, None),
            "brx" => self.brx(inst),
            "call" => self.call(inst),
            "ret" | "exit" | "trap" | "brkpt" => self.leave(inst),
            _ => Err("unknown instruction".into()),
        }
    }
}
