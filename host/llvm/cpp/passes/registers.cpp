// LLVM's allocators hardly know that some registers take more bytes to name than others. After allocation, this pass
// lets two registers trade values wherever that shortens encodings or turns a copy into nothing. It moves a value only
// where the allocator's own interference check allows it, and it adds no instruction.
#include "guards/assignment.h"
#include "passes/registry.h"
#include "passes/encodings.h"

#include <llvm/CodeGen/LiveIntervals.h>
#include <llvm/CodeGen/LiveRegMatrix.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/RegisterClassInfo.h>

#include <random>

using namespace llvm;

namespace irgym {
namespace {

class Trader {
public:
  Trader(MachineFunction &function, LiveIntervals &intervals, LiveRegMatrix &matrix, VirtRegMap &assigned)
      : uses(function.getRegInfo()), registers(*function.getSubtarget().getRegisterInfo()), intervals(intervals),
        matrix(matrix), assigned(assigned), encodings(function, assigned) {
    classes.runOnMachineFunction(function);
  }

  // Takes every trade that gains, and with a seed some that gain nothing, as those open the way to others.
  void run(unsigned seed) {
    if (!encodings.knowsTarget())
      return;
    refillMatrix();
    std::minstd_rand random(seed + 1);
    SmallVector<Register> values;
    users.resize(uses.getNumVirtRegs());
    DenseMap<const MachineInstr *, unsigned> indices;
    for (unsigned index = 0; index < uses.getNumVirtRegs(); ++index)
      if (Register value = Register::index2VirtReg(index); isMovable(value)) {
        values.push_back(value);
        for (const MachineInstr &instruction : uses.reg_nodbg_instructions(value)) {
          auto [entry, isNew] = indices.try_emplace(&instruction, sites.size());
          if (isNew)
            sites.push_back({&instruction, encodings.bytes(instruction)});
          users[value].push_back(entry->second);
        }
      }
    for (unsigned round = 0, rounds = seed == 0 ? 2 : 4; round < rounds; ++round) {
      bool hasTraded = false;
      for (Register value : values)
        for (MCRegister other : classes.getOrder(uses.getRegClass(value)))
          if (other != assigned.getPhys(value) && isFree(other) && plan(value, other)) {
            int gained = gain();
            if (gained > 0 || (gained == 0 && seed != 0 && round + 1 < rounds && (random() >> 8) % 4 == 0))
              hasTraded |= commit();
          }
      if (seed == 0 && !hasTraded)
        return;
    }
  }

private:
  static constexpr unsigned MostValuesInATrade = 48;

  // An instruction that names a movable value.
  struct Site {
    const MachineInstr *instruction;
    int bytes, bytesAfterTrade = 0;
    unsigned lastTrade = 0;
  };

  // The allocator's last step hoists spills, and then splits values without telling the matrix.
  // A value that is missing from it would be overwritten.
  void refillMatrix() {
    for (unsigned unit = 0; unit < registers.getNumRegUnits(); ++unit)
      matrix.getLiveUnions()[unit].clear();
    for (unsigned index = 0; index < uses.getNumVirtRegs(); ++index)
      if (Register value = Register::index2VirtReg(index);
          assigned.hasPhys(value) && !uses.reg_nodbg_empty(value) && intervals.hasInterval(value)) {
        MCRegister reg = assigned.getPhys(value);
        assigned.clearVirt(value);
        matrix.assign(intervals.getInterval(value), reg);
      }
    matrix.invalidateVirtRegs();
  }

  // Leaves alone register pairs, values with a target's own hint, and x86's tiles, whose registers are set up by now.
  bool isMovable(Register value) const {
    return assigned.hasPhys(value) && !uses.reg_nodbg_empty(value) && intervals.hasInterval(value) &&
           !intervals.getInterval(value).empty() && !isTuple(*uses.getRegClass(value)) &&
           uses.getRegAllocationHint(value).first == 0 && !assigned.hasShape(value);
  }
  // x86's general registers count as having disjoint parts, for AH and its like.
  bool isTuple(const TargetRegisterClass &kind) const {
    return kind.HasDisjunctSubRegs && !StringRef(registers.getRegClassName(&kind)).starts_with("GR");
  }

  // Whether using the register adds nothing to the prologue.
  bool isFree(MCRegister reg) const { return !classes.getLastCalleeSavedAlias(reg) || matrix.isPhysRegUsed(reg); }

  // The register of `value`'s class that overlaps `reg`.
  MCRegister counterpart(Register value, MCRegister reg) const {
    for (MCRegister candidate : classes.getOrder(uses.getRegClass(value)))
      if (*registers.regunits(candidate).begin() == *registers.regunits(reg).begin())
        return candidate;
    return MCRegister();
  }

  // Moves `first` to `there`, whatever is in its way to where `first` was, and so on.
  bool plan(Register first, MCRegister there) {
    MCRegister here = assigned.getPhys(first);
    auto &moved = encodings.moved;
    for (Register value : trade)
      moved[value] = MCRegister();
    trade.assign({first});
    moved[first] = there;
    for (unsigned next = 0; next < trade.size(); ++next) {
      const LiveInterval &interval = intervals.getInterval(trade[next]);
      MCRegister to = moved[trade[next]];
      MCRegister back = registers.regsOverlap(to, there) ? here : there;
      if (matrix.checkRegMaskInterference(interval, to) || matrix.checkRegUnitInterference(interval, to))
        return false;
      // Listing all that cross a long-lived value takes time in the square of their number.
      for (MCRegUnit unit : registers.regunits(to))
        for (const LiveInterval *blocker : matrix.query(interval, unit).interferingVRegs(MostValuesInATrade + 1)) {
          Register value = blocker->reg();
          if (moved[value])
            continue;
          MCRegister place = users[value].empty() ? MCRegister() : counterpart(value, back);
          if (!place || trade.size() == MostValuesInATrade)
            return false;
          moved[value] = place;
          trade.push_back(value);
        }
    }
    return true;
  }

  int gain() {
    int gained = 0;
    ++trades;
    for (Register value : trade)
      for (unsigned index : users[value])
        if (Site &site = sites[index]; std::exchange(site.lastTrade, trades) != trades) {
          site.bytesAfterTrade = encodings.bytes(*site.instruction);
          gained += site.bytes - site.bytesAfterTrade;
        }
    return gained;
  }

  // The matrix has the last word: the trade is undone unless it finds every new place free.
  bool commit() {
    SmallVector<MCRegister> old;
    for (Register value : trade) {
      old.push_back(assigned.getPhys(value));
      matrix.unassign(intervals.getInterval(value));
    }
    unsigned placed = 0;
    for (; placed < trade.size(); ++placed) {
      const LiveInterval &interval = intervals.getInterval(trade[placed]);
      MCRegister to = encodings.moved[trade[placed]];
      if (matrix.checkInterference(interval, to) != LiveRegMatrix::IK_Free)
        break;
      matrix.assign(interval, to);
    }
    if (placed == trade.size()) {
      for (Register value : trade)
        for (unsigned index : users[value])
          sites[index].bytes = sites[index].bytesAfterTrade;
      return true;
    }
    for (unsigned index = 0; index < placed; ++index)
      matrix.unassign(intervals.getInterval(trade[index]));
    for (auto [value, reg] : zip(trade, old))
      matrix.assign(intervals.getInterval(value), reg);
    return false;
  }

  const MachineRegisterInfo &uses;
  const TargetRegisterInfo &registers;
  LiveIntervals &intervals;
  LiveRegMatrix &matrix;
  VirtRegMap &assigned;
  RegisterClassInfo classes;
  Encodings encodings;
  SmallVector<Register> trade;
  unsigned trades = 0;
  std::vector<Site> sites;
  // For each movable value, its sites.
  IndexedMap<SmallVector<unsigned, 4>, VirtReg2IndexFunctor> users;
};

struct Recolor : MachineFunctionPass {
  static inline char ID;
  explicit Recolor(const Plan &plan) : MachineFunctionPass(ID), plan(plan) {}

  void getAnalysisUsage(AnalysisUsage &usage) const override {
    usage.addRequired<LiveIntervalsWrapperPass>();
    usage.addRequired<LiveRegMatrixWrapperLegacy>();
    usage.addRequired<VirtRegMapWrapperLegacy>();
    usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(usage);
  }

  bool runOnMachineFunction(MachineFunction &function) override {
    auto seed = plan.number(function.getFunction(), "registers");
    if (!seed)
      return false;
    LiveRegMatrix &matrix = getAnalysis<LiveRegMatrixWrapperLegacy>().getLRM();
    Trader(function, getAnalysis<LiveIntervalsWrapperPass>().getLIS(), matrix,
           getAnalysis<VirtRegMapWrapperLegacy>().getVRM())
        .run(*seed);
    return true;
  }

  const Plan &plan;
};

const Registration registration(BackEndPass{"registers", BackEndPass::Before, "virtregrewriter", construct<Recolor>,
                                            createAssignmentChecker});

} // namespace
} // namespace irgym
