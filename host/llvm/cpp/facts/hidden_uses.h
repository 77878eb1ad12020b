// The uses of a module's symbols that its IR does not show.
#pragma once

#include <llvm/ADT/StringSet.h>
#include <llvm/IR/RuntimeLibcalls.h>

namespace llvm {
class GlobalValue;
class Instruction;
class Module;
} // namespace llvm

namespace irgym {

class HiddenUses {
public:
  // It knows of the file's own assembly, and of what `note` is then shown.
  explicit HiddenUses(const llvm::Module &module);
  // It knows of all the module's assembly.
  static HiddenUses ofAll(const llvm::Module &module);
  // Says whether it is inline assembly.
  bool note(const llvm::Instruction &instruction);

  // Whether the back end may call it of its own accord, as it does `memcpy` and `__aeabi_uidiv`.
  bool isRuntimeRoutine(const llvm::GlobalValue &value) const;
  bool isNamedInAssembly(const llvm::GlobalValue &value) const;
  bool isNamedInAssembly(llvm::StringRef name) const;

private:
  llvm::RTLIB::RuntimeLibcallsInfo routines;
  llvm::StringSet<> assemblyWords;
};

llvm::StringRef symbolOf(const llvm::GlobalValue &value);

// By an attribute, or by `#pragma clang section`.
bool isInNamedSection(const llvm::GlobalValue &value);

} // namespace irgym
