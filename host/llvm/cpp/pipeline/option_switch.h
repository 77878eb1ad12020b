#pragma once

#include "pipeline/plan.h"

#include <llvm/Support/Error.h>

namespace llvm::cl {
class Option;
}

namespace irgym {

// Keeps LLVM's process-wide options at the values that one function asks for, and puts them back when it dies.
// An option that the user's own flags set is left as it is.
class OptionSwitch {
public:
  OptionSwitch(const Plan &plan, llvm::StringRef kind) : plan(plan), kind(kind) {}
  OptionSwitch(const OptionSwitch &) = delete;
  ~OptionSwitch();

  // Fails on an option that this LLVM lacks, or a value that it refuses.
  llvm::Error check();
  void enter(const llvm::Function *function) { hold(plan.texts(function, kind)); }
  // Only the options that no function goes without.
  void enterShared() { hold(plan.textsEverywhere(kind)); }
  void hold(llvm::SmallVector<llvm::StringRef> wanted);

private:
  bool set(llvm::StringRef assignment);
  void restore();

  const Plan &plan;
  llvm::StringRef kind;
  llvm::SmallVector<llvm::StringRef> current;
  llvm::SmallVector<llvm::cl::Option *> changed;
};

} // namespace irgym
