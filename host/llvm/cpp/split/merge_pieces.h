#pragma once

#include "split/split_header.h"

#include <llvm/IR/Module.h>

namespace irgym {

struct Piece {
  // For messages.
  std::string name;
  std::unique_ptr<llvm::Module> module;
  Header header;
};

// Puts the pieces in the order of their plan. Fails unless they are exactly the pieces of one split.
llvm::Error arrange(std::vector<Piece> &pieces);

} // namespace irgym
