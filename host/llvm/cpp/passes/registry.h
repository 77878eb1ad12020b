// irgym's own passes. Each registers itself from its own file, with a static `Registration`, and nothing else names it.
//
// A new one also needs its kind in choices.toml, which has its precondition, and inputs in tests/cases/passes.
#pragma once

#include "pipeline/plan.h"

#include <cstdint>
#include <string>
#include <vector>

namespace llvm {
class MDNode;
class Module;
class Pass;
} // namespace llvm

namespace irgym {

// What runs on either side of a pass that is checked. Either may be null.
struct Checker {
  llvm::Pass *before = nullptr, *after = nullptr;
};

// A pass among those of LLVM's code generator. It is added only if the plan uses its kind.
struct BackEndPass {
  enum Side : uint8_t { Before, After };

  llvm::StringRef kind;
  Side side;
  // One of LLVM's passes, as `llc -debug-pass=Arguments` names it.
  llvm::StringRef anchor;
  llvm::Pass *(*create)(const Plan &plan);
  // Used under full scrutiny. The checker writes the first fault that it finds to `complaint`.
  Checker (*createChecker)(std::string &complaint) = nullptr;
};

template <typename T> llvm::Pass *construct(const Plan &plan) { return new T(plan); }

// A checker that is LLVM's machine verifier.
Checker verifyAfter(std::string &complaint);

// An edit of the IR, between LLVM's pipelines. It is made only if the plan uses one of its kinds.
struct IrEdit {
  enum Moment : uint8_t { BeforeOptimising, BeforeLowering };

  // Spaces part them.
  llvm::StringRef kinds;
  Moment moment;
  void (*edit)(llvm::Module &module, const Plan &plan);
};

struct Registration {
  explicit Registration(const BackEndPass &pass) noexcept;
  explicit Registration(const IrEdit &edit) noexcept;
};

// In the order of their kinds, so that the linker's order decides nothing.
const std::vector<BackEndPass> &backEndPasses();

// For a whole program that is made for one link, and offers it only what it uses, the library routines which others in
// that link define, use or place. Otherwise null.
const llvm::MDNode *claimsOfLink(const llvm::Module &module);
void dropClaimsOfLink(llvm::Module &module);

void editIr(IrEdit::Moment moment, llvm::Module &module, const Plan &plan);

} // namespace irgym
