#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SmallVector.h>

#include <deque>

namespace llvm {
class CallBase;
class Function;
} // namespace llvm

namespace irgym {

// The graph of a module's tail calls.
class TailCalls {
public:
  struct Node {
    const llvm::Function *function = nullptr;
    llvm::SmallVector<Node *, 2> callees;
    bool reachesPointer = false;
  };

  // Adds the call if it is a tail call.
  void note(const llvm::CallBase &call);

  // The functions to which tail calls may lead back. One through a pointer may lead anywhere.
  llvm::DenseSet<const llvm::Function *> looping();

private:
  Node &nodeOf(const llvm::Function *function);

  // It leads to every other.
  Node root;
  std::deque<Node> nodes;
  llvm::DenseMap<const llvm::Function *, Node *> byFunction;
};

} // namespace irgym
