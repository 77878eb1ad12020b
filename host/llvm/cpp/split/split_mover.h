// Moves definitions between two modules of one context, for both the cut and the merge.
//
// Moving costs only the size of what moves, and keeps the use-list order inside each function. Cloning does neither.
#pragma once

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include <functional>

namespace irgym {

// Adds an unnamed symbol to `module` with the kind and properties of `model`, but no definition, comdat or metadata.
llvm::GlobalValue *createLike(llvm::Module &module, const llvm::GlobalValue &model, llvm::Type *valueType);

// Gives `to` the definition, comdat and metadata of `from`. They refer to the old module until they are rewired.
void takeDefinition(llvm::GlobalValue &to, llvm::GlobalValue &from);

// Renames one kind of attachment on `symbol`.
void renameAttachment(llvm::GlobalValue &symbol, llvm::StringRef from, llvm::StringRef to);

// Points what was moved at the symbols, types and metadata of its new module.
class Rewirer final : llvm::ValueMaterializer {
public:
  using Resolve = std::function<llvm::Constant *(llvm::GlobalValue &)>;

  // Every function must have been moved into `module` before anything is rewired.
  Rewirer(llvm::Module &module, llvm::RemapFlags flags, llvm::ValueMapTypeRemapper *types, Resolve resolve);

  // Uses `replacement` for `node`, and looks no further into either.
  void replace(const llvm::MDNode &node, llvm::MDNode *replacement) { map.MD()[&node].reset(replacement); }

  void rewire(llvm::GlobalValue &symbol);
  llvm::MDNode *rewired(const llvm::MDNode &node) { return mapper.mapMDNode(node); }
  llvm::Constant *rewired(const llvm::Constant &constant) { return mapper.mapConstant(constant); }

private:
  llvm::Value *materialize(llvm::Value *value) override;

  llvm::Module &module;
  llvm::ValueMapTypeRemapper *types;
  Resolve resolve;
  llvm::ValueToValueMapTy map;
  llvm::ValueMapper mapper;
};

// Visits each metadata node once, and goes on to its operands if `visit` returns true.
class MetadataWalk {
public:
  explicit MetadataWalk(std::function<bool(llvm::MDNode &)> visit) : visit(std::move(visit)) {}

  void from(llvm::Metadata *root);
  void from(const llvm::GlobalValue &symbol);
  void from(const llvm::Module &module);

private:
  void from(const llvm::Instruction &instruction);

  std::function<bool(llvm::MDNode &)> visit;
  llvm::SmallPtrSet<llvm::MDNode *, 32> seen;
};

} // namespace irgym
