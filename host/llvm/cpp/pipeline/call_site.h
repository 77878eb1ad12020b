// What an advisor can learn of a call.
#pragma once

#include "bindings.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/PassManager.h>

#include <optional>

namespace irgym {

// The features that come of the whole call graph.
struct CallGraphFacts {
  explicit CallGraphFacts(llvm::Module &module);

  // How long a chain of calls led down from each function before any inlining. Passes replace functions, not names.
  llvm::StringMap<unsigned> heights;
  // The numbers of functions and of calls between them. It must be reset when the module changes.
  std::optional<std::pair<int64_t, int64_t>> size;
};

// Empty if LLVM cannot inline the call.
std::optional<int> costEstimate(llvm::CallBase &call, llvm::FunctionAnalysisManager &analyses);

} // namespace irgym

struct CallSite {
  llvm::CallBase &call;
  llvm::FunctionAnalysisManager &analyses;
  irgym::CallGraphFacts &graph;
};
