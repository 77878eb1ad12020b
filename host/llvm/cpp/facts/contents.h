// Hashes of what the code generator reads of a function. Unlike a fingerprint, they hold from one module to the next.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StableHashing.h>
#include <llvm/IR/Function.h>

namespace irgym {

class Contents {
public:
  // Its body with the order of each value's uses, and the declarations of all that it names.
  llvm::stable_hash ofBody(const llvm::Function &function);

private:
  using Words = llvm::SmallVector<llvm::stable_hash, 16>;

  llvm::stable_hash of(const llvm::Constant *constant);
  llvm::stable_hash of(const llvm::Type *type);
  llvm::stable_hash of(const llvm::Metadata *metadata);
  llvm::stable_hash of(llvm::AttributeList attributes);
  template <typename Holder> void addMetadata(const Holder &holder, Words &words);
  void addDeclaration(const llvm::GlobalValue &global, Words &words);
  void addDetails(const llvm::Instruction &instruction, Words &words);
  template <typename Fill> llvm::stable_hash remembered(const void *thing, Fill fill);

  llvm::DenseMap<const void *, llvm::stable_hash> known;
};

} // namespace irgym
