#include "split/split_debug.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DIBuilder.h>

using namespace llvm;

namespace irgym {
namespace {

// LLVM has no setters for these two operands.
constexpr unsigned UNIT_SDK = 10;
constexpr unsigned TYPE_IDENTIFIER = 9;

// The variable is a constant, which is what keeps it and its unit through `strip-dead-debug-info`.
void anchorTypes(Module &module, DICompileUnit &unit, ArrayRef<Metadata *> types, StringRef name) {
  DIBuilder builder(module);
  auto *holder = builder.createStructType(nullptr, name, unit.getFile(), 0, uint64_t(8), 0, DINode::FlagArtificial,
                                          nullptr, builder.getOrCreateArray(types));
  SmallVector<Metadata *> variables(unit.getGlobalVariables().begin(), unit.getGlobalVariables().end());
  variables.push_back(builder.createGlobalVariableExpression(&unit, name, "", unit.getFile(), 0, holder, true, true,
                                                             builder.createConstantValueExpression(0)));
  unit.replaceGlobalVariables(MDTuple::get(module.getContext(), variables));
}

} // namespace

std::optional<unsigned> tagOperand(const MDNode &node) {
  if (isa<DICompileUnit>(node))
    return UNIT_SDK;
  auto *type = dyn_cast<DICompositeType>(&node);
  if (type && is_contained({dwarf::DW_TAG_structure_type, dwarf::DW_TAG_class_type, dwarf::DW_TAG_union_type,
                            dwarf::DW_TAG_enumeration_type},
                           type->getTag()))
    return TYPE_IDENTIFIER;
  return std::nullopt;
}

DebugSharing::DebugSharing(Module &module, StringRef prefix) {
  std::vector<MDNode *> shared;
  MetadataWalk([&](MDNode &node) {
    if (tagOperand(node))
      shared.push_back(&node);
    return true;
  }).from(module);

  DIBuilder builder(module);
  std::vector<Metadata *> types;
  DICompileUnit *first = nullptr;
  for (auto [number, node] : enumerate(shared)) {
    unsigned operand = *tagOperand(*node);
    auto *old = cast_or_null<MDString>(node->getOperand(operand));
    std::string tagged = (prefix + Twine(number) + ":" + (old ? old->getString() : "")).str();
    node->replaceOperandWith(operand, MDString::get(module.getContext(), tagged));
    if (auto *type = dyn_cast<DICompositeType>(node)) {
      types.push_back(type);
      // Passes need the size, to describe the parts of a variable that they break up.
      declarations[type] = builder.createForwardDecl(type->getTag(), type->getName(), nullptr, type->getFile(),
                                                     type->getLine(), 0, type->getSizeInBits(), 0, tagged);
      continue;
    }
    auto *unit = cast<DICompileUnit>(node);
    first = first ? first : unit;
    for (auto *variable : unit->getGlobalVariables())
      unitOfVariable[variable] = unit;
  }
  if (first && !types.empty())
    anchorTypes(module, *first, types, typeAnchorName(prefix));
}

bool DebugSharing::Piece::lighten(MDNode &node) {
  if (auto *variable = dyn_cast<DIGlobalVariableExpression>(&node))
    variables.push_back(variable);
  if (auto *unit = dyn_cast<DICompileUnit>(&node)) {
    rewirer.replace(node, bare(*unit));
    return true;
  }
  auto *declaration = sharing.declarations.lookup(&node);
  if (declaration)
    rewirer.replace(node, declaration);
  return declaration;
}

DICompileUnit *DebugSharing::Piece::bare(DICompileUnit &unit) {
  DICompileUnit *&made = units[&unit];
  if (!made) {
    TempDICompileUnit copy = unit.clone();
    copy->replaceEnumTypes(nullptr);
    copy->replaceRetainedTypes(nullptr);
    copy->replaceGlobalVariables(nullptr);
    copy->replaceImportedEntities(nullptr);
    copy->replaceMacros(nullptr);
    made = MDNode::replaceWithDistinct(std::move(copy));
  }
  return made;
}

void DebugSharing::Piece::finish() {
  DenseMap<DICompileUnit *, SmallVector<Metadata *>> lists;
  for (auto *variable : variables)
    if (auto *unit = sharing.unitOfVariable.lookup(variable))
      lists[bare(*unit)].push_back(rewirer.rewired(*variable));
  for (auto [original, unit] : units) {
    if (auto list = lists.find(unit); list != lists.end())
      unit->replaceGlobalVariables(MDTuple::get(module.getContext(), list->second));
    module.getOrInsertNamedMetadata("llvm.dbg.cu")->addOperand(unit);
  }
}

} // namespace irgym
