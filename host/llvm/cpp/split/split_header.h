// What a piece records about itself, in the named metadata `irgym.piece`.
//
// Passes keep named metadata, but they rename locals and replace or delete symbols. So a header never points at a
// symbol or at debug info: it names each symbol by the external name that the symbol has in the pieces.
#pragma once

#include <llvm/IR/Comdat.h>
#include <llvm/IR/GlobalValue.h>
#include <llvm/Support/Error.h>

#include <optional>
#include <string>
#include <vector>

namespace irgym {

// Splitting a piece again adds a header to the list, and merging takes the last one off.
constexpr llvm::StringLiteral HEADERS = "irgym.piece";

// A symbol as it was before the split.
struct SymbolRecord {
  std::string nameInPieces;
  std::string name;
  // The piece that defines it. None for a declaration.
  std::optional<uint32_t> piece;
  llvm::GlobalValue::LinkageTypes linkage;
  llvm::GlobalValue::VisibilityTypes visibility;
  llvm::GlobalValue::DLLStorageClassTypes storage;
  llvm::GlobalValue::UnnamedAddr unnamedAddress;
  bool dsoLocal;
  std::optional<llvm::Comdat::SelectionKind> selection;
  std::string comdat;

  static SymbolRecord of(const llvm::GlobalValue &symbol);

  // Restores all but the name.
  void restore(llvm::GlobalValue &symbol) const;
};

struct Header {
  // A digest of the module and the plan.
  std::string program;
  uint32_t index = 0;
  uint32_t count = 0;
  // `strip` erases the names of types. An unnamed type is listed under a reserved name.
  std::vector<std::pair<std::string, llvm::StructType *>> types;
  // Empty distinct nodes, such as the type identifiers of local classes. Only a number can say that two are one.
  std::vector<std::pair<uint32_t, llvm::MDNode *>> identities;

  // The first piece alone has these: a label for each piece, and the symbols in their original order.
  std::vector<std::string> labels;
  std::vector<SymbolRecord> symbols;

  void addTo(llvm::Module &piece) const;
  static llvm::Expected<Header> takeFrom(llvm::Module &piece);
};

// The start of each name that exists only between one split and its merge.
inline std::string reservedPrefix(llvm::StringRef program) { return ("irgym." + program + ".").str(); }

} // namespace irgym
