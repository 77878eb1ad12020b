//! The features of blocks and of the edges between them.

use irgym_plugin::Module;

use crate::features::Counts;
use crate::features::Feature::*;

pub fn count(module: &Module, opcodes: &[u8], operand_counts: &[u32], counts: &mut Counts) {
    let flow = module.control_flow();
    let (phi, branch) = (module.opcode("phi"), module.opcode("br"));
    // Edges are counted, not neighbours: a block that one terminator names twice has two predecessors.
    let mut incoming = vec![0_u32; flow.blocks.count()];
    for &block in flow.successors.all() {
        incoming[block as usize] += 1;
    }

    counts.add(TotalFuncs, flow.functions.count());
    counts.add(TotalBlocks, flow.blocks.count());
    counts.add(NumEdges, flow.successors.all().len());
    for (block, instructions) in flow.blocks.iter().enumerate() {
        let successors = flow.successors.of(block);
        let degrees = (incoming[block], successors.len());
        counts.add_if(onePred, degrees.0 == 1);
        counts.add_if(twoPred, degrees.0 == 2);
        counts.add_if(morePreds, degrees.0 > 2);
        counts.add_if(oneSuccessor, degrees.1 == 1);
        counts.add_if(twoSuccessor, degrees.1 == 2);
        counts.add_if(onePredOneSuc, degrees == (1, 1));
        counts.add_if(onePredTwoSuc, degrees == (1, 2));
        counts.add_if(twoPredOneSuc, degrees == (2, 1));
        counts.add_if(twoEach, degrees == (2, 2));
        if successors.len() > 1 {
            counts.add(CriticalCount, successors.iter().filter(|&&next| incoming[next as usize] > 1).count());
        }
        counts.add_if(UncondBranches, successors.len() == 1 && Some(opcodes[instructions.end - 1]) == branch);

        counts.add_if(BlockLow, instructions.len() < 15);
        counts.add_if(BlockMid, (15..=500).contains(&instructions.len()));

        let (phis, arguments) = instructions
            .take_while(|&row| Some(opcodes[row]) == phi)
            .fold((0, 0), |(phis, arguments), row| (phis + 1, arguments + operand_counts[row] as usize));
        counts.add_if(BBNoPhi, phis == 0);
        counts.add_if(BeginPhi, phis > 0);
        counts.add_if(BB03Phi, (1..=3).contains(&phis));
        counts.add_if(BBHiPhi, phis > 3);
        counts.add(ArgsPhi, arguments);
        counts.add_if(BBNumArgsLo, (1..=5).contains(&arguments));
        counts.add_if(BBNumArgsHi, arguments > 5);
    }
}
