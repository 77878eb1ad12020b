// Decides which symbols of the pieces are one symbol of the whole, and gives that symbol back its name and linkage.
#pragma once

#include "split/merge_pieces.h"
#include "split/merge_types.h"

#include <llvm/ADT/StringMap.h>

#include <deque>

namespace irgym {

struct MergedSymbol {
  // What it was before the split. Null if a pass made it.
  const SymbolRecord *record = nullptr;
  // The definition, or else the first declaration, and the piece that has it. Null if passes dropped every one.
  llvm::GlobalValue *model = nullptr;
  const Piece *piece = nullptr;
  // The length of an appending variable, over all pieces.
  uint64_t length = 0;
  std::string name;
  llvm::GlobalValue *merged = nullptr;
};

class SymbolUnion {
public:
  SymbolUnion(llvm::ArrayRef<Piece> pieces, TypeUnion &types) : pieces(pieces), types(types) {}

  // Adds every symbol to `whole` with its name, in the original order and with no definition yet.
  llvm::Error createIn(llvm::Module &whole);

  // Null for the scaffolding that the split added.
  const MergedSymbol *find(const llvm::GlobalValue &symbol) const { return bound.lookup(&symbol); }

  // Call this when the definitions have been moved.
  void restoreProperties() const;

private:
  llvm::Error bindOriginals();
  llvm::Error bind(llvm::GlobalValue &symbol, const Piece &piece);
  MergedSymbol &symbolFor(llvm::GlobalValue &symbol);
  void giveNames();

  llvm::ArrayRef<Piece> pieces;
  TypeUnion &types;
  std::deque<MergedSymbol> symbols;
  llvm::StringMap<MergedSymbol *> byName;
  llvm::DenseMap<const llvm::GlobalValue *, MergedSymbol *> bound;
};

} // namespace irgym
