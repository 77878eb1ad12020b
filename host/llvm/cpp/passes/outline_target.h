// What the outliner knows of Cortex-M and RISC-V: which instructions may move, what they cost once linked, and how to
// call them.
#pragma once

#include "passes/names.h"

#include <array>
#include <cstdint>

namespace irgym {

// How a sequence is entered and left.
enum class Shape : uint8_t {
  // It has no call, and returns by the link register.
  Leaf,
  // The same by RISC-V's t0, for where ra is in use, as in a prologue.
  SpareLeaf,
  // Its one call comes last and becomes a jump, so the callee returns straight to the site.
  Thunk,
  // It has calls, and keeps its own return address on the stack. Only Thumb has this.
  Framed,
  // It ends by returning, so the site jumps to it.
  Tail,
};

// A set of the registers that entering a sequence may overwrite, and the stack pointer.
using Watched = uint8_t;
constexpr Watched Link = 1, SpareLink = 2, Scratch = 4, Flags = 8, Stack = 16;

class OutlineTarget : Names {
public:
  static bool supports(const llvm::TargetSubtargetInfo &target);
  explicit OutlineTarget(const llvm::TargetSubtargetInfo &target);

  bool mayMove(const llvm::MachineInstr &instruction) const;
  // Whether a call may be made with the stack pointer lower than its function has it.
  bool mayFrame(const llvm::MachineInstr &call) const;
  Watched reads(const llvm::MachineInstr &instruction) const;
  Watched writes(const llvm::MachineInstr &instruction) const;

  // Whether a sequence with this last instruction can have the shape.
  bool has(Shape shape, const llvm::MachineInstr &last) const;
  // What must be dead where a sequence starts.
  Watched lostOnEntry(Shape shape) const;
  // A register to push beside the link, so that the stack stays aligned. The sequence must not write it.
  llvm::MCRegister padding(llvm::ArrayRef<llvm::MachineInstr *> sequence) const;

  // These are bytes in the linked image. An instruction's leave out its literal.
  int bytes(const llvm::MachineInstr &instruction) const;
  int entryBytes(Shape shape) const { return shape == Shape::SpareLeaf ? std::max(callBytes, 4) : callBytes; }
  static int exitBytes(Shape shape);

  llvm::MachineInstrBuilder enter(Shape shape, llvm::MachineInstr &before, const llvm::Function &outlined) const;
  // Turns a copy of the sequence into a function.
  void complete(Shape shape, llvm::MachineBasicBlock &body) const;

private:
  bool mayMoveCall(const llvm::MachineInstr &call) const;
  bool mayMoveOperand(const llvm::MachineOperand &operand) const;
  void turnCallIntoJump(llvm::MachineBasicBlock &body) const;
  void addFrame(llvm::MachineBasicBlock &body) const;

  bool isThumb, hasFarJump;
  int callBytes;
  // In the order of `Watched`'s bits.
  std::array<llvm::MCRegister, 5> watched;
  llvm::MCRegister counter;
};

} // namespace irgym
