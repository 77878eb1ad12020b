#pragma once

#include "bindings.h"

#include <llvm/Pass.h>
#include <llvm/Support/Error.h>

#include <string>

namespace irgym {

// LLVM writes `-fstack-usage` only to a path. While this lives, that path is a file in memory, and not the user's.
class StackUsage {
public:
  // `path` is the target machine's, and is empty if nothing was asked for.
  explicit StackUsage(std::string &path);
  StackUsage(const StackUsage &) = delete;
  ~StackUsage();

  // LLVM closes the file when its passes are destroyed, so that must come first.
  llvm::Expected<std::string> read() const;

private:
  std::string &path;
  std::string asked;
  int file = -1;
};

// Gives the same sizes by function, with no text to take apart.
llvm::Pass *createFrameRecorder(Sink names, Sink sizes);

} // namespace irgym
