// Shares debug info among pieces, so that no piece but the first grows with the program.
//
// The first piece has each compile unit's lists and each struct, class, union and enum. The others have a bare
// unit and forward declarations. A tag inside each of these nodes lets the merge find the original. A table beside
// the nodes would keep them alive after `strip`, and the piece would no longer verify.
#pragma once

#include "split/split_mover.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/DebugInfoMetadata.h>

namespace irgym {

// The string operand that carries a tag: a unit's SDK or a type's identifier. None for any other node.
std::optional<unsigned> tagOperand(const llvm::MDNode &node);

// The name of the variable through which the first piece holds on to every type.
inline std::string typeAnchorName(llvm::StringRef prefix) { return (prefix + "types").str(); }

class DebugSharing {
public:
  // Tags the units and types of `module`, and lists the types in its first unit.
  DebugSharing(llvm::Module &module, llvm::StringRef prefix);

  // The units and types of one piece other than the first.
  class Piece {
  public:
    Piece(DebugSharing &sharing, llvm::Module &module, Rewirer &rewirer)
        : sharing(sharing), module(module), rewirer(rewirer) {}

    // Has a light node stand in for `node` if it is a unit or a type, and says whether it was.
    bool lighten(llvm::MDNode &node);

    // Lists the units in the module, and the piece's variables in the units.
    void finish();

  private:
    llvm::DICompileUnit *bare(llvm::DICompileUnit &unit);

    DebugSharing &sharing;
    llvm::Module &module;
    Rewirer &rewirer;
    llvm::MapVector<llvm::DICompileUnit *, llvm::DICompileUnit *> units;
    std::vector<llvm::DIGlobalVariableExpression *> variables;
  };

private:
  llvm::DenseMap<const llvm::MDNode *, llvm::DICompositeType *> declarations;
  llvm::DenseMap<const llvm::DIGlobalVariableExpression *, llvm::DICompileUnit *> unitOfVariable;
};

} // namespace irgym
