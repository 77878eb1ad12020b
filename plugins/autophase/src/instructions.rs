//! The features of instructions and of their operands.

use std::sync::LazyLock;

use irgym_plugin::{Module, ir};

use crate::features::Counts;
use crate::features::Feature::{self, *};

/// LLVM 22 has `freeze` among these too. LLVM 10, which defines the feature, does not.
#[rustfmt::skip]
const UNARY: &[&str] = &[
    "alloca", "load", "va_arg", "extractvalue", "fneg", "trunc", "zext", "sext", "fptoui", "fptosi", "uitofp", "sitofp",
    "fptrunc", "fpext", "ptrtoint", "ptrtoaddr", "inttoptr", "bitcast", "addrspacecast",
];

#[rustfmt::skip]
const BINARY: &[&str] = &[
    "add", "fadd", "sub", "fsub", "mul", "fmul", "udiv", "sdiv", "fdiv", "urem", "srem", "frem", "shl", "lshr", "ashr",
    "and", "or", "xor",
];

/// The features that are a count of some opcodes.
const BY_OPCODE: &[(Feature, &[&str])] = &[
    (BranchCount, &["br"]),
    (NumAShrInst, &["ashr"]),
    (NumAddInst, &["add"]),
    (NumAllocaInst, &["alloca"]),
    (NumAndInst, &["and"]),
    (NumBitCastInst, &["bitcast"]),
    (NumBrInst, &["br"]),
    (NumCallInst, &["call"]),
    (NumGetElementPtrInst, &["getelementptr"]),
    (NumICmpInst, &["icmp"]),
    (NumLShrInst, &["lshr"]),
    (NumLoadInst, &["load"]),
    (NumMulInst, &["mul"]),
    (NumOrInst, &["or"]),
    (NumPHIInst, &["phi"]),
    (NumRetInst, &["ret"]),
    (NumSExtInst, &["sext"]),
    (NumSelectInst, &["select"]),
    (NumShlInst, &["shl"]),
    (NumStoreInst, &["store"]),
    (NumSubInst, &["sub"]),
    (NumTruncInst, &["trunc"]),
    (NumXorInst, &["xor"]),
    (NumZExtInst, &["zext"]),
    (TotalMemInst, &["alloca", "load", "store", "getelementptr", "call", "invoke"]),
    (testUnary, UNARY),
];

/// What the host's lists of names mean here. They are the same for every module.
struct Names {
    is_binary: Vec<bool>,
    is_integer: Vec<bool>,
}

static NAMES: LazyLock<Names> = LazyLock::new(|| Names {
    is_binary: ir::instructions::opcode_names().iter().map(|name| BINARY.contains(&name.as_str())).collect(),
    is_integer: ir::value_types::kind_names().iter().map(|name| name == "integer").collect(),
});

pub fn count(module: &Module, opcodes: &[u8], counts: &mut Counts) {
    let tally = module.instructions();
    counts.add(TotalInsts, opcodes.len());
    for &(feature, names) in BY_OPCODE {
        counts.add(feature, names.iter().map(|name| tally.count(name) as usize).sum());
    }

    let names = &*NAMES;
    let rows = opcodes.iter().zip(ir::instructions::constant_counts());
    let has_constant = rows.map(|(&opcode, constants)| names.is_binary[usize::from(opcode)] & (constants > 0));
    counts.add(binaryConstArg, has_constant.map(usize::from).sum());

    let (type_kinds, call) = (ir::instructions::type_kinds(), module.opcode("call"));
    let is_marker: Vec<bool> = ir::functions::names().iter().map(|name| name.starts_with("llvm.lifetime.")).collect();
    let mut markers = 0;
    for (row, callee) in ir::calls::instructions().into_iter().zip(ir::calls::callees()) {
        let (row, Some(callee)) = (row as usize, callee) else { continue };
        counts.add_if(returnInt, names.is_integer[usize::from(type_kinds[row])] & (Some(opcodes[row]) == call));
        markers += usize::from(is_marker[callee as usize]);
    }

    count_integers(counts);
    count_marker_sizes(markers, counts);
}

/// In LLVM 10 a lifetime marker also took the size of its `alloca`. These are most of a program's 64-bit constants.
fn count_marker_sizes(markers: usize, counts: &mut Counts) {
    counts.add(const64Bit, markers);
    let sizes = if markers > 0 { ir::allocas::bytes() } else { Vec::new() };
    if sizes.iter().any(|size| matches!(size, Some(0 | 1))) {
        for (size, markers) in sizes.into_iter().zip(ir::allocas::marker_counts()) {
            counts.add(numConstZeroes, if size == Some(0) { markers as usize } else { 0 });
            counts.add(numConstOnes, if size == Some(1) { markers as usize } else { 0 });
        }
    }
}

/// Case values count, since they were operands in LLVM 10.
fn count_integers(counts: &mut Counts) {
    let (bits, numbers) = (ir::integer_uses::bits(), ir::integer_uses::unsigned());
    for (feature, width) in [(const32Bit, 32), (const64Bit, 64)] {
        counts.add(feature, bits.iter().filter(|&&it| it == width).count());
    }
    for (feature, number) in [(numConstZeroes, 0), (numConstOnes, 1)] {
        counts.add(feature, numbers.iter().filter(|&&it| it == number).count());
    }
}
