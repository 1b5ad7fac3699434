//! What the reader tells its callers, which the raised text does not show.

use oxide_ir::Type;
use oxide_ptx::{read, read_entries, read_inline};

const HEADER: &str = ".version 8.3 .target sm_90a .address_size 64";

#[test]
fn entries_are_read_without_raising_their_bodies() {
    let text = format!(
        "{HEADER} .entry k(.param .u8 a, .param .align 16 .b8 b[20], .param .u64 .ptr.align 32 c)
         .reqntid 8, 4 .explicitcluster {{ tex.1d.v4.s32.s32; }}"
    );
    let entry = &read_entries("k", &text).unwrap()[0];
    let layout: Vec<_> = entry.params.iter().map(|p| (p.offset, p.size, p.is_pointer)).collect();
    assert_eq!(layout, [(0, 1, false), (16, 20, false), (40, 8, true)]);
    assert_eq!((entry.required_threads, entry.explicit_cluster), (Some([8, 4, 1]), true));
    assert!(read("k", &text).is_err());
}

#[test]
fn cycles_indirect_calls_and_allocas_leave_the_stack_unbounded() {
    let text = format!(
        "{HEADER} .func leaf {{}} .func odd; .func even {{ call odd; }} .func odd {{ call even; }}
         .entry plain {{ call leaf; call leaf; }}
         .entry cycle {{ call leaf; call odd; }}
         .entry indirect {{ call pointer, prototype; }}
         .entry grows {{ alloca.u64 a, b; }}"
    );
    let entries = read_entries("k", &text).unwrap();
    let recurses: Vec<_> = entries.iter().map(|entry| entry.may_recurse).collect();
    assert_eq!(recurses, [false, true, true, true]);
}

#[test]
fn masks_give_relocations_of_single_bytes() {
    let text = format!("{HEADER} .const .u8 a[3] = {{1, 0xff00(generic(a) + 2)}};");
    let variable = &read("k", &text).unwrap().variables[0];
    let [relocation] = &variable.relocations[..] else { panic!("{variable:?}") };
    assert_eq!((&variable.bytes[..], relocation.offset), (&[1, 0][..], 1));
    assert_eq!((relocation.addend, relocation.generic, relocation.bytes.clone()), (2, true, 1..2));
}

#[test]
fn inline_operands_must_fit_their_constraints() {
    let error = |template, constraints, constant| {
        let (inputs, result) = ([Type::i32()], Some(Type::f32()));
        read_inline("f", template, constraints, &inputs, &[constant], result)
            .err()
            .map(|e| e.message)
    };
    assert_eq!(error("cvt.rn.f32.u$1 ${0:x}, 1;", "=&f,n,~{memory}", Some(32)), None);
    assert_eq!(error("$$L: neg.f32 $0, $1;", "=f,0", None), None);
    assert_eq!(error("", "=f,n", None).unwrap(), "operand 1 must be a constant");
    assert_eq!(error("", "=f,m", None).unwrap(), "unknown constraint 'm'");
    assert_eq!(error("", "=f,h", None).unwrap(), "'i32' does not fit a register of 16 bits");
    assert_eq!(error("mov.b32 $0, $2;", "=f,r", None).unwrap(), "'$2' names no operand");
}
