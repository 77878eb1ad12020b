// The columns of `wit/deps/ir.wit`.
#include "bindings.h"

#include <llvm/IR/Instruction.h>

using namespace llvm;

extern "C" {

void irgym_opcode_names(Sink names) {
  for (unsigned opcode = 0; opcode < Instruction::OtherOpsEnd; ++opcode) {
    StringRef name = Instruction::getOpcodeName(opcode);
    names(name.starts_with("<") ? "" : name);
  }
}

// The three columns that one walk gives, and the instructions' addresses for a `Listing`.
void irgym_outline(LLVMModuleRef module, Sink addresses, Sink opcodes, Sink instructionCounts, Sink blockCounts) {
  static_assert(Instruction::OtherOpsEnd <= 256);
  constexpr size_t batch = 1024;
  SmallVector<uint32_t, 0> instructions, blocks;
  const Instruction *pendingAddresses[batch];
  uint8_t pendingOpcodes[batch];
  size_t waiting = 0;
  auto flush = [&] {
    addresses.send(pendingAddresses, waiting);
    opcodes.send(pendingOpcodes, std::exchange(waiting, 0));
  };
  for (const Function &function : *unwrap(module)) {
    size_t firstBlock = instructions.size();
    for (const BasicBlock &block : function) {
      uint32_t count = 0;
      for (const Instruction &instruction : block) {
        // Instructions of one size tend to lie in the order in which they were made.
        __builtin_prefetch(reinterpret_cast<const char *>(&instruction) + 512);
        __builtin_prefetch(reinterpret_cast<const char *>(&instruction) + 576);
        pendingAddresses[waiting] = &instruction;
        pendingOpcodes[waiting] = instruction.getOpcode();
        ++count;
        if (++waiting == batch)
          flush();
      }
      instructions.push_back(count);
    }
    blocks.push_back(instructions.size() - firstBlock);
  }
  flush();
  instructionCounts(instructions);
  blockCounts(blocks);
}

void irgym_function_names(LLVMModuleRef module, Sink names) {
  for (const Function &function : *unwrap(module))
    names(function.getName());
}
}
