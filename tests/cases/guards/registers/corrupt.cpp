// A plugin for llc that moves values to random registers, and asks irgym's checker and LLVM's interference matrix about
// each move. It prints a line for each, and undoes them all.
#include "guards/assignment.h"

#include <llvm/CodeGen/LiveIntervals.h>
#include <llvm/CodeGen/LiveRegMatrix.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/CodeGen/VirtRegMap.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Target/RegisterTargetPassConfigCallback.h>

#include <random>

using namespace llvm;

namespace {

// NOLINTBEGIN(bugprone-throwing-static-initialization): a plugin has no other way to make itself known.
cl::opt<unsigned> seed("corrupt-seed"), moves("corrupt-moves", cl::desc("How many to try in each function"));

struct Corrupt : MachineFunctionPass {
  static inline char ID;
  Corrupt() : MachineFunctionPass(ID) {}

  void getAnalysisUsage(AnalysisUsage &usage) const override {
    usage.addRequired<LiveIntervalsWrapperPass>();
    usage.addRequired<LiveRegMatrixWrapperLegacy>();
    usage.addRequired<VirtRegMapWrapperLegacy>();
    usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(usage);
  }

  bool runOnMachineFunction(MachineFunction &function) override {
    VirtRegMap &map = getAnalysis<VirtRegMapWrapperLegacy>().getVRM();
    const irgym::Assignment allocated = irgym::assignmentOf(map);
    auto report = [&](StringRef truth) {
      const std::string fault = irgym::faultInAssignment(function, allocated, map);
      outs() << truth << '\t' << function.getName() << '\t' << fault << '\n';
    };
    report("allocated");

    SmallVector<Register> values;
    for (unsigned index = 0; index < allocated.size(); ++index)
      if (allocated[index])
        values.push_back(Register::index2VirtReg(index));
    std::minstd_rand random(seed + 1);
    auto pick = [&](size_t count) { return (random() >> 8) % count; };
    const MachineRegisterInfo &info = function.getRegInfo();
    const unsigned registers = function.getSubtarget().getRegisterInfo()->getNumRegs();
    for (unsigned move = 0; move < moves && !values.empty(); ++move) {
      const Register value = values[pick(values.size())];
      const TargetRegisterClass &kind = *info.getRegClass(value);
      const MCRegister from = map.getPhys(value);
      const MCRegister to = move % 16 ? kind.getRegister(pick(kind.getNumRegs())) : MCRegister(1 + pick(registers - 1));
      if (to == from)
        continue;
      map.clearVirt(value);
      map.assignVirt2Phys(value, to);
      report(truthAbout(function, map, values, value));
      map.clearVirt(value);
      map.assignVirt2Phys(value, from);
    }
    return false;
  }

  // What LLVM's own analyses say of the value's new place.
  StringRef truthAbout(const MachineFunction &function, const VirtRegMap &map, ArrayRef<Register> values,
                       Register value) {
    const MachineRegisterInfo &info = function.getRegInfo();
    const MCRegister to = map.getPhys(value);
    if (map.hasShape(value))
      return "tile";
    if (info.isReserved(to))
      return "reserved";
    if (!is_contained(info.getRegClass(value)->getRawAllocationOrder(function), to.id()))
      return "class";
    LiveRegMatrix &matrix = getAnalysis<LiveRegMatrixWrapperLegacy>().getLRM();
    const TargetRegisterInfo &target = *function.getSubtarget().getRegisterInfo();
    const LiveInterval &interval = getAnalysis<LiveIntervalsWrapperPass>().getLIS().getInterval(value);
    if (interval.empty())
      return "free";
    matrix.invalidateVirtRegs();
    if (matrix.checkRegMaskInterference(interval, to))
      return "call";
    const bool isFixed = matrix.checkRegUnitInterference(interval, to);
    auto isInTheWay = [&](Register other) { return other != value && overlap(target, map, other, value); };
    if (!isFixed && none_of(values, isInTheWay))
      return "free";
    // The matrix keeps two values apart even where one is a copy of the other.
    for (const MachineInstr &copy : info.reg_nodbg_instructions(value))
      if (copy.isCopy() && all_of(copy.explicit_operands(), [&](const MachineOperand &operand) {
            const Register reg = operand.getReg();
            const MCRegister place = reg.isVirtual() ? map.getPhys(reg) : reg.asMCReg();
            return place && target.regsOverlap(place, to);
          }))
        return "copy";
    // Without subranges, a part that is about to be written again counts as live.
    auto isPatched = [&](Register reg) {
      return any_of(info.def_operands(reg), [](const MachineOperand &write) { return write.readsReg(); });
    };
    if (isPatched(value) || any_of(values, [&](Register other) { return isInTheWay(other) && isPatched(other); }))
      return "part";
    return isFixed ? "physical" : "virtual";
  }

  // Whether the two are live at once in some register unit.
  bool overlap(const TargetRegisterInfo &target, const VirtRegMap &map, Register first, Register second) {
    if (!target.regsOverlap(map.getPhys(first), map.getPhys(second)))
      return false;
    for (const auto &[unit, range] : rangesByUnit(target, map, first))
      for (const auto &[otherUnit, otherRange] : rangesByUnit(target, map, second))
        if (unit == otherUnit && !range->empty() && !otherRange->empty() && range->overlaps(*otherRange))
          return true;
    return false;
  }

  SmallVector<std::pair<MCRegUnit, const LiveRange *>> rangesByUnit(const TargetRegisterInfo &target,
                                                                    const VirtRegMap &map, Register value) {
    SmallVector<std::pair<MCRegUnit, const LiveRange *>> ranges;
    const LiveInterval &interval = getAnalysis<LiveIntervalsWrapperPass>().getLIS().getInterval(value);
    for (MCRegUnitMaskIterator each(map.getPhys(value), &target); each.isValid(); ++each) {
      const auto [unit, lanes] = *each;
      if (!interval.hasSubRanges())
        ranges.emplace_back(unit, &interval);
      for (const LiveInterval::SubRange &part : interval.subranges())
        if ((part.LaneMask & lanes).any())
          ranges.emplace_back(unit, &part);
    }
    return ranges;
  }
};

const RegisterPass<Corrupt> registration("corrupt", "Tries wrong registers");
const RegisterTargetPassConfigCallback afterEachRound([](TargetMachine &, PassManagerBase &, TargetPassConfig *passes) {
  passes->insertPass(&RAGreedyLegacyID, &Corrupt::ID);
});
// NOLINTEND(bugprone-throwing-static-initialization)

} // namespace
