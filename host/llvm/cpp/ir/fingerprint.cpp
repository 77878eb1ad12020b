// A cheap hash of a module's identity in memory. It catches passes that change the IR and say that they did not.
#include "bindings.h"
#include "ir/flags.h"

#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace {

struct Hasher {
  uint64_t state = 0;

  void add(uint64_t word) { state = (rotl(state, 23) ^ word) * 0x9e3779b97f4a7c15; }
  void add(const void *pointer) { add(reinterpret_cast<uintptr_t>(pointer)); }

  template <typename T> void addMetadata(const T &holder) {
    SmallVector<std::pair<unsigned, MDNode *>, 4> attachments;
    holder.getAllMetadata(attachments);
    for (auto [kind, node] : attachments)
      add(node);
  }

  void addUser(const User &user) {
    add(&user);
    add(uint64_t(user.hasName()) << 8 | user.getRawSubclassOptionalData());
    // A use's successor stands for the use-list order.
    for (const Use &use : user.operands())
      add(reinterpret_cast<uintptr_t>(use.get()) ^ rotl(reinterpret_cast<uintptr_t>(use.getNext()), 32));
  }

  void addGlobal(const GlobalValue &global) {
    addUser(global);
    add(global.getValueName());
    add(global.getComdat());
    add(uint64_t(global.hasSection()) << 8 | global.getThreadLocalMode());
    add(uint64_t(global.getLinkage()) << 8 | global.getVisibility() << 4 | unsigned(global.getUnnamedAddr()) << 1 |
        global.isDSOLocal());
    if (auto *object = dyn_cast<GlobalObject>(&global); object && object->hasMetadata())
      addMetadata(*object);
    if (auto *variable = dyn_cast<GlobalVariable>(&global))
      add(uint64_t(encode(variable->getAlign())) << 1 | variable->isConstant());
    if (auto *function = dyn_cast<Function>(&global)) {
      add(function->getAttributes().getRawPointer());
      add(uint64_t(function->getCallingConv()) << 8 | encode(function->getAlign()));
      // LLVM makes arguments when they are first asked for, which is no change.
      if (!function->hasLazyArguments())
        for (const Argument &argument : function->args())
          if (argument.hasName())
            add(&argument);
    }
  }

  void addInstruction(const Instruction &instruction) {
    addUser(instruction);
    // Most loads and stores have type-based alias tags, and looking those up would take longer than all the rest.
    // A pass that edits them also moves, merges or replaces the access.
    if (instruction.hasMetadataOtherThanDebugLoc())
      isa<LoadInst, StoreInst>(instruction) ? add(uint64_t(1)) : addMetadata(instruction);
    if (const DebugLoc &location = instruction.getDebugLoc())
      add(location.get());
    if (instruction.DebugMarker)
      for (const DbgRecord &record : instruction.getDbgRecordRange())
        add(&record);
    add(irgym::flagsOf(instruction) << 48 ^ reinterpret_cast<uintptr_t>(instruction.getType()));
    if (auto *call = dyn_cast<CallBase>(&instruction))
      add(call->getAttributes().getRawPointer());
    if (auto *phi = dyn_cast<PHINode>(&instruction))
      for (const BasicBlock *block : phi->blocks())
        add(block);
  }
};

} // namespace

extern "C" uint64_t irgym_fingerprint(LLVMModuleRef ref) {
  const Module &module = *unwrap(ref);
  Hasher hasher;
  for (const GlobalValue &global : module.global_values())
    hasher.addGlobal(global);
  for (const NamedMDNode &named : module.named_metadata())
    for (const MDNode *node : named.operands())
      hasher.add(node);
  for (const Function &function : module)
    for (const BasicBlock &block : function) {
      hasher.add(reinterpret_cast<uintptr_t>(&block) | block.hasName());
      hasher.add(uint64_t(block.getNumber()));
      for (const Instruction &instruction : block)
        hasher.addInstruction(instruction);
    }
  return hasher.state;
}
