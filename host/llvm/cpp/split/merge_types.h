#pragma once

#include "split/split_header.h"

#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include <map>

namespace irgym {

// Each piece that is read brings its own copy of every identified struct. This maps the copies to one type.
class TypeUnion final : public llvm::ValueMapTypeRemapper {
public:
  // Notes and erases the names of a piece's types, so that LLVM does not rename those of the next piece.
  void add(const llvm::Module &piece, const Header &header);

  llvm::Type *remapType(llvm::Type *type) override;

  // Names the types that `remapType` has returned, except those whose names the split made up with `prefix`.
  void restoreNames(llvm::StringRef prefix);

private:
  llvm::Type *rebuild(llvm::Type &type, llvm::ArrayRef<llvm::Type *> parts);
  llvm::StructType *unite(llvm::StructType &type, llvm::ArrayRef<llvm::Type *> parts);

  llvm::DenseMap<llvm::StructType *, std::string> names;
  llvm::DenseMap<llvm::Type *, llvm::Type *> mapped;
  // By name and by body, which is a literal struct or null.
  std::map<std::pair<std::string, llvm::Type *>, llvm::StructType *> united;
  std::vector<std::pair<llvm::StructType *, std::string>> unitedInOrder;
};

} // namespace irgym
