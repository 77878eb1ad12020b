// A module's symbols and the references between them.
#pragma once

#include "bindings.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/GlobalValue.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace irgym {

struct Reference {
  uint32_t source;
  uint32_t target;
  ReferenceKind kind;
};

// Rows are variables, functions, aliases and ifuncs, each kind in module order.
class SymbolTable {
public:
  explicit SymbolTable(llvm::Module &module);

  llvm::ArrayRef<llvm::GlobalValue *> symbols() const { return symbols_; }
  uint32_t row(const llvm::GlobalValue &symbol) const { return rows.lookup(&symbol); }

  // Ordered by source. Each source, target and kind occurs once.
  llvm::ArrayRef<Reference> references() const { return references_; }
  llvm::ArrayRef<Reference> referencesFrom(uint32_t row) const {
    return references().slice(starts[row], starts[row + 1] - starts[row]);
  }

private:
  class Scan;

  std::vector<llvm::GlobalValue *> symbols_;
  llvm::DenseMap<const llvm::GlobalValue *, uint32_t> rows;
  std::vector<Reference> references_;
  std::vector<size_t> starts;
};

// A linkage as IR text spells it.
llvm::StringRef linkageName(llvm::GlobalValue::LinkageTypes linkage);
std::optional<llvm::GlobalValue::LinkageTypes> linkageNamed(llvm::StringRef name);

} // namespace irgym
