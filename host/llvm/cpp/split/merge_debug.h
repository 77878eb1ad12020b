// Makes one node again of each debug node that several pieces hold a copy of. See split_debug.h.
#pragma once

#include "split/split_mover.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include <map>

namespace irgym {

class DebugUnion {
public:
  explicit DebugUnion(std::string prefix) : prefix(std::move(prefix)) {}

  // Call this for every piece before any is added. Code generation crashes on a variable in a unit that a pass has
  // cut down to line tables, so a piece that still has full debug info must supply the unit.
  void preferFullUnits(const llvm::Module &piece);

  // Has `rewirer` replace those of one piece's nodes that an earlier piece has brought, and adopts the rest.
  // `attached` are the subprograms of the piece's functions. Nothing of the piece may have been rewired yet.
  void add(llvm::ArrayRef<llvm::MDNode *> nodes, llvm::ArrayRef<const llvm::MDNode *> attached, Rewirer &rewirer);

  // Removes what the split added.
  void finish(llvm::Module &whole);

private:
  class Matcher;
  // Subprograms, blocks and variables have no spare field for a tag, so they are known by what they describe.
  using Place = std::tuple<unsigned, std::array<const llvm::Metadata *, 5>, unsigned, unsigned>;

  llvm::MDString *tagOf(const llvm::MDNode &node) const;
  void restoreVariables(llvm::DICompileUnit &unit);

  std::string prefix;
  llvm::MapVector<llvm::MDString *, llvm::TrackingMDNodeRef> byTag;
  std::map<Place, std::vector<llvm::MDNode *>> byPlace;
  llvm::DenseSet<const llvm::MDNode *> withFunction;
  llvm::DenseMap<const llvm::MDNode *, std::vector<llvm::MDNode *>> laterVariables;
};

} // namespace irgym
