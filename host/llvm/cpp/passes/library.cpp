// LLVM turns one library call into another that is quicker, and takes the routine itself to be free. In an image it is
// not: `memchr` can be six times the size of the `strchr` that the source asked for.
#include "passes/registry.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace irgym {
namespace {

// What LLVM's passes may come to call. They need `memcpy`, `memmove` and `memset` whatever they are told.
constexpr StringRef Introduced[] = {"bcmp",   "calloc", "exp10",  "exp10f", "exp2",    "exp2f",   "fputc",   "fputs",
                                    "fwrite", "ldexp",  "ldexpf", "memchr", "memcmp",  "memrchr", "putchar", "puts",
                                    "stpcpy", "strchr", "strcpy", "strlen", "strncmp", "wcslen"};

// All that the module's visible symbols lead to. A whole program still has its dead code at this point.
SetVector<const Constant *> reachable(const Module &module) {
  SetVector<const Constant *> reached;
  auto follow = [&](const User &user) {
    for (const Value *operand : user.operand_values())
      if (const auto *constant = dyn_cast_or_null<Constant>(operand); constant && !isa<ConstantData>(constant))
        reached.insert(constant);
  };
  for (const GlobalValue &value : module.global_values())
    if (!value.isDeclaration() && !value.isDiscardableIfUnused())
      reached.insert(&value);
  // The set grows as it is read.
  for (size_t next = 0; next != reached.size();) {
    const Constant *constant = reached[next++];
    follow(*constant);
    if (const auto *function = dyn_cast<Function>(constant))
      for_each(instructions(function), follow);
  }
  return reached;
}

void keepLibraryCalls(Module &module, const Plan &plan) {
  const SetVector<const Constant *> reached = reachable(module);
  for (const StringRef name : Introduced)
    if (!reached.contains(module.getFunction(name)))
      for (Function &function : module)
        if (!function.isDeclaration() && plan.has(&function, "library", "as-written"))
          function.addFnAttr(("no-builtin-" + name).str());
}

const Registration registration(IrEdit{"library", IrEdit::BeforeOptimising, keepLibraryCalls});

} // namespace
} // namespace irgym
