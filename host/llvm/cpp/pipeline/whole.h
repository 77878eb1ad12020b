// A whole program: which of its symbols stay visible to the link.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/Error.h>

#include <string>
#include <vector>

namespace llvm {
class Module;
}

namespace irgym {

struct Visibility {
  // With none, every symbol stays.
  llvm::StringSet<> exports;
  // The linker's `--wrap` sends calls to these elsewhere.
  llvm::StringSet<> wrapped;
  // Whether each symbol that is hidden gets an empty definition, to see what a link makes of its name.
  bool hasStandIns = false;
};

// The stand-in for a symbol that no link refers to. `whole.rs` has the same name.
inline constexpr llvm::StringLiteral UnusedStandIn = "__irgym_unused_symbol";

// The symbols that stay whatever is exported, since something that no optimiser sees may use them.
std::vector<std::string> neededSymbols(const llvm::Module &module);

// Hides what neither is exported nor needed, and runs `optimize` on the result.
llvm::Error optimizeAsWhole(llvm::Module &module, const Visibility &visibility,
                            llvm::function_ref<llvm::Error()> optimize);

} // namespace irgym
