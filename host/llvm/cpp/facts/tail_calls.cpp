#include "facts/tail_calls.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;
using irgym::TailCalls;

template <> struct llvm::GraphTraits<TailCalls::Node *> {
  using NodeRef = TailCalls::Node *;
  using ChildIteratorType = NodeRef *;

  static NodeRef getEntryNode(NodeRef node) { return node; }
  static ChildIteratorType child_begin(NodeRef node) { return node->callees.begin(); }
  static ChildIteratorType child_end(NodeRef node) { return node->callees.end(); }
};

void TailCalls::note(const CallBase &call) {
  if (!isa<CallInst>(call) || !call.isTailCall() || !call.getNextNode()->isTerminator())
    return;
  Node &caller = nodeOf(call.getFunction());
  if (const Function *callee = call.getCalledFunction())
    caller.callees.push_back(&nodeOf(callee));
  else
    caller.reachesPointer = true;
}

DenseSet<const Function *> TailCalls::looping() {
  DenseSet<const Function *> found;
  auto reachesPointer = [](const Node *node) { return node->reachesPointer; };
  // Callees come before their callers.
  for (auto component = scc_begin(&root); !component.isAtEnd(); ++component) {
    const bool escapes = any_of(
        *component, [&](const Node *node) { return node->reachesPointer || any_of(node->callees, reachesPointer); });
    if (escapes || component.hasCycle())
      for (Node *node : *component) {
        node->reachesPointer = escapes;
        found.insert(node->function);
      }
  }
  return found;
}

TailCalls::Node &TailCalls::nodeOf(const Function *function) {
  Node *&node = byFunction[function];
  if (!node) {
    node = &nodes.emplace_back();
    node->function = function;
    root.callees.push_back(node);
  }
  return *node;
}
