// Which choices hold where. Their preconditions have been applied, so each is carried out wherever it is listed.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringRef.h>

#include <optional>
#include <vector>

namespace llvm {
class Function;
}

namespace irgym {

// `kind:text`, as choices.toml declares them.
struct Choice {
  llvm::StringRef kind, text;
};

// What a plan and the findings call a function. Those with no name, or with one that is not UTF-8, share the empty one.
llvm::StringRef nameInPlan(const llvm::Function &function);

// It borrows the text that it is read from.
class Plan {
public:
  // `words` has the module's list, and then a name and a list for each function that differs. A NUL ends each word, and
  // an empty word each list.
  explicit Plan(llvm::StringRef words);

  bool isEmpty() const { return module.empty() && functions.empty(); }

  // The texts of the choices of `kind` that hold for `function`, or for the module if that is null.
  llvm::SmallVector<llvm::StringRef> texts(const llvm::Function *function, llvm::StringRef kind) const;
  bool has(const llvm::Function *function, llvm::StringRef kind, llvm::StringRef text) const;
  // The number in the function's last choice of `kind`.
  std::optional<unsigned> number(const llvm::Function &function, llvm::StringRef kind) const;
  llvm::ArrayRef<llvm::StringRef> textsAnywhere(llvm::StringRef kind) const;
  bool uses(llvm::StringRef kind) const { return anywhere.contains(kind); }
  llvm::SmallVector<llvm::StringRef> textsEverywhere(llvm::StringRef kind) const;

private:
  std::vector<Choice> readList(llvm::StringRef &words);
  const std::vector<Choice> &choices(const llvm::Function *function) const;

  std::vector<Choice> module;
  llvm::StringMap<std::vector<Choice>> functions;
  // The distinct texts of each kind.
  llvm::StringMap<llvm::SmallVector<llvm::StringRef>> anywhere;
};

} // namespace irgym
