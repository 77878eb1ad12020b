// Code whose meaning rests on more than the language promises, and which therefore gets fewer choices or none.
#pragma once

#include <llvm/ADT/StringSet.h>
#include <llvm/IR/RuntimeLibcalls.h>

#include <cstdint>
#include <string>

namespace llvm {
class Function;
class GlobalValue;
class Module;
} // namespace llvm

namespace irgym {

// The uses of a module's symbols that its IR does not show.
class HiddenUses {
public:
  explicit HiddenUses(const llvm::Module &module);

  // Whether the back end may call it of its own accord, as it does `memcpy` and `__aeabi_uidiv`.
  bool isRuntimeRoutine(const llvm::GlobalValue &value) const;
  bool isNamedInAssembly(const llvm::GlobalValue &value) const;

private:
  llvm::RTLIB::RuntimeLibcallsInfo routines;
  llvm::StringSet<> assemblyWords;
};

// By an attribute, or by `#pragma clang section`.
bool isInNamedSection(const llvm::GlobalValue &value);

// Why a function takes no choice, as words that follow its name. They are empty for an ordinary function.
std::string whySpecial(const llvm::Function &function, const HiddenUses &uses);

// Whether tail calls may lead back to the function, so that it would run out of stack without them.
bool mayLoopByTailCalls(const llvm::Function &start);

// Keeps the outliner out of special functions: its calls use registers and sections that they have not bargained for.
void forbidOutlining(llvm::Module &module);

// The choices that a whole module must go without.
struct Restraint {
  // `Extent` in the protocol has the same values.
  enum Extent : uint8_t { None, MiddleEnd, Everything } extent = None;
  std::string reason;
};
Restraint restraintOf(const llvm::Module &module);

} // namespace irgym
