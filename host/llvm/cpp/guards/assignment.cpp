// The register pass trusts LLVM's live intervals and their interference matrix. This file uses neither, and none of
// that pass's code. It follows the instructions along every path, and notes what each write to a register destroys.
// An assignment is right if no instruction reads a value that may have been destroyed.
//
// Registers overlap, so the bookkeeping is by register unit. A *piece* is the part of one value that lies in one unit.
// What the code itself puts in a physical register, such as an argument, is a value too.
//
// Callee-saved registers need no rule of their own. A call's mask says which survive it, and the prologue is made
// later, to save whichever are written.
#include "guards/assignment.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineInstrBundle.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/CodeGen/TargetRegisterInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/CodeGen/VirtRegMap.h>

#include <memory>

using namespace llvm;

namespace irgym {
namespace {

// A piece that has never been written is in neither set, since reading it gives anything under any assignment.
struct State {
  // On some path to here, the piece is in its unit.
  BitVector held;
  // On some path to here, it has been overwritten.
  BitVector lost;

  // Returns whether that added anything.
  bool join(const State &other) {
    const bool grows = other.held.test(held) || other.lost.test(lost);
    held |= other.held;
    lost |= other.lost;
    return grows;
  }
};

class Flow {
public:
  Flow(const MachineFunction &function, const Assignment &assignment)
      : function(function), info(function.getRegInfo()), target(*function.getSubtarget().getRegisterInfo()),
        assignment(assignment), firstInUnit(target.getNumRegUnits() + 1), piecesOfValue(assignment.size()) {
    std::vector<SmallVector<unsigned, 0>> tenants(target.getNumRegUnits());
    for (unsigned index = 0; index < assignment.size(); ++index)
      if (assignment[index])
        for (const MCRegUnit unit : target.regunits(assignment[index]))
          tenants[static_cast<unsigned>(unit)].push_back(index);
    // A unit's pieces are numbered in a row. The first is the physical register's own.
    for (unsigned unit = 0; unit < tenants.size(); ++unit) {
      firstInUnit[unit] = pieceCount++;
      for (const unsigned index : tenants[unit])
        piecesOfValue[index].push_back({unit, pieceCount++});
    }
    firstInUnit.back() = pieceCount;
  }

  std::string findFault() {
    entries.assign(function.getNumBlockIDs(), {BitVector(pieceCount), BitVector(pieceCount)});
    pending.resize(function.getNumBlockIDs(), true);
    while (pending.any() && fault.empty()) {
      const BitVector round = std::exchange(pending, BitVector(pending.size()));
      for (const MachineBasicBlock &block : function)
        if (round[block.getNumber()] || pending[block.getNumber()])
          follow(block);
    }
    return fault;
  }

private:
  struct Piece {
    unsigned unit, number;
  };
  using Pieces = SmallVector<Piece, 4>;
  using Operands = SmallVector<const MachineOperand *, 8>;

  // None for a value of a later round.
  MCRegister placeOf(Register reg, unsigned part = 0) const {
    const MCRegister whole = reg.isVirtual() ? assignment[reg.virtRegIndex()] : reg.asMCReg();
    return whole && part ? target.getSubReg(whole, part) : whole;
  }
  MCRegister placeOf(const MachineOperand &operand) const { return placeOf(operand.getReg(), operand.getSubReg()); }

  Pieces piecesOf(Register reg, unsigned part = 0) const {
    Pieces pieces;
    for (const MCRegUnit each : target.regunits(placeOf(reg, part))) {
      const auto unit = static_cast<unsigned>(each);
      if (reg.isPhysical())
        pieces.push_back({unit, firstInUnit[unit]});
      else
        pieces.push_back(*find_if(piecesOfValue[reg.virtRegIndex()], [&](Piece piece) { return piece.unit == unit; }));
    }
    return pieces;
  }

  // Unless LLVM follows a value's parts one by one, later passes take a write to a part for a write to the whole.
  Pieces spoiltBy(const MachineOperand &write) const {
    const Register reg = write.getReg();
    return piecesOf(reg, reg.isVirtual() && info.shouldTrackSubRegLiveness(reg) ? write.getSubReg() : 0);
  }

  void follow(const MachineBasicBlock &block) {
    pending.reset(block.getNumber());
    state = entries[block.getNumber()];
    enter(block);
    std::optional<State> afterLastCall;
    const bool mayUnwind = block.hasEHPadSuccessor();
    for (const MachineInstr &instruction : block)
      if (!instruction.isDebugInstr()) {
        step(instruction);
        if (mayUnwind && instruction.isCall())
          afterLastCall = state;
      }
    if (const uint32_t *mask = block.getEndClobberMask(&target))
      clobber(mask);
    for (const MachineBasicBlock *next : block.successors()) {
      State &entry = entries[next->getNumber()];
      // An exception leaves from the call, so what follows the call cannot mend anything.
      if (next->isEHPad() && afterLastCall && entry.join(*afterLastCall))
        pending.set(next->getNumber());
      if (entry.join(state))
        pending.set(next->getNumber());
    }
  }

  // The caller and the unwinder write registers that no instruction shows.
  void enter(const MachineBasicBlock &block) {
    if (const uint32_t *mask = block.getBeginClobberMask(&target))
      clobber(mask);
    if (const uint32_t *mask = block.isEHPad() ? target.getCustomEHPadPreservedMask(function) : nullptr)
      clobber(mask);
    if (block.isEntryBlock() || block.isEHPad())
      for (const auto &live : block.liveins()) {
        const Pieces pieces = piecesOf(Register(live.PhysReg));
        destroyOthers(pieces);
        fill(pieces);
      }
  }

  // A bundle is one step: it reads, and then it writes.
  void step(const MachineInstr &instruction) {
    Operands reads, writes;
    SmallVector<const uint32_t *, 1> masks;
    for (const MachineOperand &operand : const_mi_bundle_ops(instruction))
      if (operand.isRegMask())
        masks.push_back(operand.getRegMask());
      else if (operand.isReg() && operand.getReg() && placeOf(operand.getReg()))
        classify(operand, reads, writes);
    if (!fault.empty())
      return;

    // An early clobber is written before the inputs have all been read.
    for (const MachineOperand *write : writes)
      if (write->isEarlyClobber())
        destroyOthers(spoiltBy(*write));
    for (const MachineOperand *read : reads)
      if (any_of(piecesOf(read->getReg(), read->getSubReg()), [&](Piece piece) { return state.lost[piece.number]; }))
        complain(*read, "may have been overwritten where it is read");
    for (const uint32_t *mask : masks)
      clobber(mask);

    // A copy onto itself destroys nothing, and leaves two values in one register until either is written again.
    const MCRegister unchanged = placeCopiedOntoItself(instruction);
    for (const MachineOperand *write : writes) {
      if (!unchanged || !target.regsOverlap(unchanged, placeOf(*write))) {
        destroyOthers(spoiltBy(*write));
        checkAlone(*write, writes);
      }
      // `undef` on a write to a part says that the other parts no longer matter.
      if (write->isUndef() && write->getReg().isVirtual())
        for (const Piece piece : piecesOf(write->getReg())) {
          state.held.reset(piece.number);
          state.lost.reset(piece.number);
        }
    }
    for (const MachineOperand *write : writes)
      fill(piecesOf(write->getReg(), write->getSubReg()));
  }

  void classify(const MachineOperand &operand, Operands &reads, Operands &writes) {
    const MachineInstr &owner = *operand.getParent();
    if (!placeOf(operand))
      return complain(operand, "lacks a part that is named");
    if (operand.isTied() && operand.getReg().isVirtual() &&
        placeOf(operand) != placeOf(owner.getOperand(owner.findTiedOperandIdx(operand.getOperandNo()))))
      return complain(operand, "is tied to an operand in another register");
    if (operand.isDef())
      writes.push_back(&operand);
    else if (!operand.isUndef() && !operand.isInternalRead())
      reads.push_back(&operand);
  }

  MCRegister placeCopiedOntoItself(const MachineInstr &instruction) const {
    if (!instruction.isCopy() || instruction.isBundled())
      return {};
    const MCRegister to = placeOf(instruction.getOperand(0));
    return to == placeOf(instruction.getOperand(1)) ? to : MCRegister();
  }

  // Nothing says which of two results would end up in a register that they share.
  void checkAlone(const MachineOperand &write, const Operands &writes) {
    for (const MachineOperand *other : writes)
      if (write.getReg().isVirtual() && other->getReg() != write.getReg() &&
          target.regsOverlap(placeOf(write), placeOf(*other)))
        complain(write, "is written together with another result there");
  }

  void destroyOthers(const Pieces &pieces) {
    for (const Piece piece : pieces) {
      const unsigned end = firstInUnit[piece.unit + 1];
      for (int other = state.held.find_first_in(firstInUnit[piece.unit], end); other >= 0;
           other = state.held.find_first_in(other + 1, end))
        if (static_cast<unsigned>(other) != piece.number) {
          state.held.reset(other);
          state.lost.set(other);
        }
    }
  }

  void fill(const Pieces &pieces) {
    for (const Piece piece : pieces) {
      state.held.set(piece.number);
      state.lost.reset(piece.number);
    }
  }

  // A mask may keep a register and not a wider one with the same units, as AArch64's keeps d8 and not q8.
  // What it does to the code's own physical registers is the same under any assignment.
  void clobber(const uint32_t *mask) {
    auto [entry, isNew] = victimsOfMask.try_emplace(mask, pieceCount);
    if (isNew)
      for (unsigned index = 0; index < assignment.size(); ++index)
        if (assignment[index] && MachineOperand::clobbersPhysReg(mask, assignment[index]))
          for (const Piece piece : piecesOfValue[index])
            entry->second.set(piece.number);
    BitVector victims = entry->second;
    victims &= state.held;
    state.lost |= victims;
    state.held.reset(victims);
  }

  void complain(const MachineOperand &operand, StringRef what) {
    if (fault.empty())
      raw_string_ostream(fault) << printReg(operand.getReg(), &target) << " in "
                                << printReg(placeOf(operand.getReg()), &target) << ' ' << what << ", in block "
                                << operand.getParent()->getParent()->getNumber();
  }

  const MachineFunction &function;
  const MachineRegisterInfo &info;
  const TargetRegisterInfo &target;
  const Assignment &assignment;
  std::vector<unsigned> firstInUnit;
  std::vector<Pieces> piecesOfValue;
  unsigned pieceCount = 0;
  DenseMap<const uint32_t *, BitVector> victimsOfMask;
  // By the blocks' numbers.
  std::vector<State> entries;
  BitVector pending;
  State state;
  std::string fault;
};

// Why a value may not move to `to`, whatever else is there. Empty if it may.
StringRef objection(const MachineFunction &function, const VirtRegMap &map, Register value, MCRegister from,
                    MCRegister to) {
  const MachineRegisterInfo &info = function.getRegInfo();
  if (!from || !to)
    return "is not for this round of allocation to give or take";
  // x86 has already written the code that gives each tile register its shape.
  if (map.hasShape(value))
    return "was set up for another shape of tile";
  if (info.isReserved(to))
    return "is reserved";
  // A class can have members that this subtarget must not use, such as x86-64's AH.
  if (!is_contained(info.getRegClass(value)->getRawAllocationOrder(function), to.id()))
    return "is not of its class";
  return "";
}

struct Witness : MachineFunctionPass {
  Witness(char &id, std::shared_ptr<Assignment> allocated) : MachineFunctionPass(id), allocated(std::move(allocated)) {}

  void getAnalysisUsage(AnalysisUsage &usage) const override {
    usage.addRequired<VirtRegMapWrapperLegacy>();
    usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(usage);
  }

  const VirtRegMap &map() const { return getAnalysis<VirtRegMapWrapperLegacy>().getVRM(); }

  std::shared_ptr<Assignment> allocated;
};

struct Before : Witness {
  static inline char ID;
  explicit Before(std::shared_ptr<Assignment> allocated) : Witness(ID, std::move(allocated)) {}

  bool runOnMachineFunction(MachineFunction &) override {
    *allocated = assignmentOf(map());
    return false;
  }
};

struct After : Witness {
  static inline char ID;
  After(std::shared_ptr<Assignment> allocated, std::string &complaint)
      : Witness(ID, std::move(allocated)), complaint(complaint) {}

  bool runOnMachineFunction(MachineFunction &function) override {
    if (complaint.empty() && assignmentOf(map()) != *allocated)
      if (const std::string fault = faultInAssignment(function, *allocated, map()); !fault.empty())
        complaint = ("the checker of registers refuses " + function.getName() + ": " + fault).str();
    return false;
  }

  std::string &complaint;
};

} // namespace

Assignment assignmentOf(const VirtRegMap &map) {
  const MachineRegisterInfo &info = map.getRegInfo();
  Assignment assignment(info.getNumVirtRegs());
  for (unsigned index = 0; index < assignment.size(); ++index)
    if (const Register value = Register::index2VirtReg(index); !info.reg_nodbg_empty(value))
      assignment[index] = map.getPhys(value);
  return assignment;
}

std::string faultInAssignment(const MachineFunction &function, const Assignment &allocated, const VirtRegMap &map) {
  const Assignment assignment = assignmentOf(map);
  if (assignment.size() != allocated.size())
    return "it has values that the allocator never saw";
  const TargetRegisterInfo *target = function.getSubtarget().getRegisterInfo();
  for (unsigned index = 0; index < assignment.size(); ++index) {
    const Register value = Register::index2VirtReg(index);
    const MCRegister from = allocated[index], to = assignment[index];
    if (const StringRef why = from == to ? "" : objection(function, map, value, from, to); !why.empty()) {
      std::string fault;
      raw_string_ostream(fault) << printReg(value, target) << " is in " << printReg(to, target) << ", which " << why;
      return fault;
    }
  }
  return Flow(function, assignment).findFault();
}

Checker createAssignmentChecker(std::string &complaint) {
  const auto allocated = std::make_shared<Assignment>();
  return {new Before(allocated), new After(allocated, complaint)};
}

} // namespace irgym
