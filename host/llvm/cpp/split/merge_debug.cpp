#include "split/merge_debug.h"

#include "split/split_debug.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>

using namespace llvm;

namespace irgym {
namespace {

// A pass may add a call with no location to a mere declaration. Once the callee has a body, the verifier wants one.
void locateCalls(Function &function) {
  DISubprogram *scope = function.getSubprogram();
  if (!scope)
    return;
  for (Instruction &instruction : instructions(function)) {
    auto *call = dyn_cast<CallBase>(&instruction);
    Function *callee = call && !call->getDebugLoc() ? call->getCalledFunction() : nullptr;
    if (callee && !callee->isDeclaration() && !callee->isInterposable() && callee->getSubprogram())
      call->setDebugLoc(DILocation::get(function.getContext(), 0, 0, scope));
  }
}

} // namespace

// Pairs the nodes of one piece with those of earlier pieces.
class DebugUnion::Matcher {
public:
  Matcher(DebugUnion &all, ArrayRef<const MDNode *> attached) : all(all), attached(attached.begin(), attached.end()) {}

  // The node that the whole uses for `node`: itself if no earlier piece has it.
  MDNode *match(Metadata *metadata) {
    auto *node = dyn_cast_or_null<MDNode>(metadata);
    if (!node)
      return nullptr;
    if (MDNode *known = matches.lookup(node))
      return known;
    // Also ends the recursion if scopes form a cycle.
    matches[node] = node;
    MDNode *result = node;
    if (MDString *tag = all.tagOf(*node)) {
      if (auto earlier = all.byTag.find(tag); earlier != all.byTag.end())
        result = earlier->second;
    } else if (auto place = placeOf(*node)) {
      result = claim(*place, *node);
    }
    return matches[node] = result;
  }

private:
  std::optional<Place> placeOf(MDNode &node) {
    unsigned kind = node.getMetadataID();
    if (!node.isDistinct())
      return std::nullopt;
    if (auto *it = dyn_cast<DISubprogram>(&node)) {
      // A copy that a pass has cut down to line tables cannot stand for one that is whole.
      bool full = it->getUnit() && it->getUnit()->getEmissionKind() == DICompileUnit::FullDebug;
      return Place{kind, {match(it->getRawUnit()), it->getRawName(), it->getRawLinkageName(), it->getRawFile()},
                   it->getLine(), 2u * full + it->getKeyInstructionsEnabled()};
    }
    if (auto *it = dyn_cast<DILexicalBlock>(&node))
      return Place{kind, {match(it->getScope()->getNonLexicalBlockFileScope()), it->getRawFile()}, it->getLine(),
                   it->getColumn()};
    if (auto *it = dyn_cast<DIGlobalVariable>(&node)) {
      // String literals have no name.
      Metadata *name = it->getRawName() ? it->getRawName() : it->getRawType();
      return Place{kind, {match(it->getRawScope()), name, it->getRawLinkageName(), it->getRawFile()}, it->getLine(), 0};
    }
    return std::nullopt;
  }

  // Macros and cloning passes put several nodes in one place. Two nodes of one piece never become one, and no
  // subprogram gets two functions.
  MDNode *claim(const Place &place, MDNode &node) {
    std::vector<MDNode *> &candidates = all.byPlace[place];
    size_t &next = claimed[&candidates];
    bool hasFunction = attached.contains(&node);
    while (hasFunction && next < candidates.size() && all.withFunction.contains(candidates[next]))
      ++next;
    if (next == candidates.size())
      candidates.push_back(&node);
    if (hasFunction)
      all.withFunction.insert(candidates[next]);
    return candidates[next++];
  }

  DebugUnion &all;
  DenseSet<const MDNode *> attached;
  DenseMap<const MDNode *, MDNode *> matches;
  DenseMap<const std::vector<MDNode *> *, size_t> claimed;
};

MDString *DebugUnion::tagOf(const MDNode &node) const {
  auto operand = tagOperand(node);
  auto *text = operand ? cast_or_null<MDString>(node.getOperand(*operand)) : nullptr;
  return text && text->getString().starts_with(prefix) ? text : nullptr;
}

void DebugUnion::preferFullUnits(const Module &piece) {
  for (DICompileUnit *unit : piece.debug_compile_units())
    if (MDString *tag = tagOf(*unit); tag && unit->getEmissionKind() == DICompileUnit::FullDebug)
      byTag.try_emplace(tag, unit);
}

void DebugUnion::add(ArrayRef<MDNode *> nodes, ArrayRef<const MDNode *> attached, Rewirer &rewirer) {
  Matcher matcher(*this, attached);
  std::vector<MDNode *> adopted;
  std::vector<std::pair<DICompileUnit *, MDNode *>> units;
  for (MDNode *node : nodes) {
    if (!isa<DINode>(node) || (!node->isDistinct() && !tagOf(*node)))
      continue;
    MDNode *match = matcher.match(node);
    if (match == node) {
      adopted.push_back(node);
      continue;
    }
    rewirer.replace(*node, match);
    if (auto *unit = dyn_cast<DICompileUnit>(node))
      units.emplace_back(unit, match);
  }
  // A later piece may use any adopted node, even one that this piece reaches only through a replaced node.
  for (MDNode *node : adopted) {
    MDNode *rewired = rewirer.rewired(*node);
    if (MDString *tag = tagOf(*rewired))
      byTag[tag].reset(rewired);
  }
  for (auto [unit, match] : units)
    for (auto *variable : unit->getGlobalVariables())
      if (variable)
        laterVariables[match].push_back(rewirer.rewired(*variable));
}

void DebugUnion::restoreVariables(DICompileUnit &unit) {
  std::vector<MDNode *> listed(unit.getGlobalVariables().begin(), unit.getGlobalVariables().end());
  append_range(listed, laterVariables[&unit]);
  std::string anchor = typeAnchorName(prefix);
  DenseSet<std::pair<Metadata *, Metadata *>> seen;
  SmallVector<Metadata *> kept;
  for (MDNode *node : listed) {
    auto *entry = cast_or_null<DIGlobalVariableExpression>(node);
    if (entry && entry->getVariable()->getName() != anchor &&
        seen.insert({entry->getRawVariable(), entry->getRawExpression()}).second)
      kept.push_back(entry);
  }
  if (!listed.empty())
    unit.replaceGlobalVariables(kept.empty() ? nullptr : MDTuple::get(unit.getContext(), kept));
}

void DebugUnion::finish(Module &whole) {
  for (auto &[tag, node] : byTag) {
    if (auto *unit = dyn_cast<DICompileUnit>(node.get()))
      restoreVariables(*unit);
    StringRef original = tag->getString().split(':').second;
    node->replaceOperandWith(*tagOperand(*node),
                             original.empty() ? nullptr : MDString::get(whole.getContext(), original));
  }
  for (Function &function : whole)
    locateCalls(function);
}

} // namespace irgym
