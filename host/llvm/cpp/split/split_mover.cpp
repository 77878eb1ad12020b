#include "split/split_mover.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DebugProgramInstruction.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace irgym {
namespace {

using Attachments = SmallVector<std::pair<unsigned, MDNode *>, 4>;

// Attributes such as `byval` and `sret` hold a type.
void mapAttributeTypes(Function &function, ValueMapTypeRemapper &types) {
  AttributeList list = function.getAttributes();
  for (unsigned index : list.indexes())
    for (Attribute each : list.getAttributes(index))
      if (each.isTypeAttribute() && each.getValueAsType())
        list = list.replaceAttributeTypeAtIndex(function.getContext(), index, each.getKindAsEnum(),
                                                types.remapType(each.getValueAsType()));
  function.setAttributes(list);
}

} // namespace

GlobalValue *createLike(Module &module, const GlobalValue &model, Type *valueType) {
  auto linkage = model.getLinkage();
  unsigned space = model.getAddressSpace();
  if (auto *function = dyn_cast<Function>(&model)) {
    auto *made = Function::Create(cast<FunctionType>(valueType), linkage, space, "", &module);
    made->copyAttributesFrom(function);
    made->setPersonalityFn(nullptr);
    made->setPrefixData(nullptr);
    made->setPrologueData(nullptr);
    return made;
  }
  if (auto *variable = dyn_cast<GlobalVariable>(&model)) {
    auto *made = new GlobalVariable(module, valueType, variable->isConstant(), linkage, nullptr, "", nullptr,
                                    variable->getThreadLocalMode(), space);
    made->copyAttributesFrom(variable);
    return made;
  }
  if (auto *alias = dyn_cast<GlobalAlias>(&model)) {
    auto *made = GlobalAlias::create(valueType, space, linkage, "", &module);
    made->copyAttributesFrom(alias);
    return made;
  }
  auto *made = GlobalIFunc::create(valueType, space, linkage, "", nullptr, &module);
  made->copyAttributesFrom(cast<GlobalIFunc>(&model));
  return made;
}

void takeDefinition(GlobalValue &to, GlobalValue &from) {
  if (auto *object = dyn_cast<GlobalObject>(&from)) {
    cast<GlobalObject>(to).copyMetadata(object, 0);
    if (const Comdat *comdat = object->getComdat()) {
      Comdat *own = to.getParent()->getOrInsertComdat(comdat->getName());
      own->setSelectionKind(comdat->getSelectionKind());
      cast<GlobalObject>(to).setComdat(own);
    }
  }
  if (from.isDeclaration())
    return;
  if (auto *old = dyn_cast<Function>(&from)) {
    auto &function = cast<Function>(to);
    if (old->hasPersonalityFn())
      function.setPersonalityFn(old->getPersonalityFn());
    if (old->hasPrefixData())
      function.setPrefixData(old->getPrefixData());
    if (old->hasPrologueData())
      function.setPrologueData(old->getPrologueData());
    function.stealArgumentListFrom(*old);
    function.splice(function.end(), old);
  } else if (auto *variable = dyn_cast<GlobalVariable>(&from)) {
    // The old initialiser may have the old module's type, which `setInitializer` must not be given.
    Type *type = to.getValueType();
    cast<GlobalVariable>(to).setInitializer(UndefValue::get(type));
    to.setOperand(0, variable->getInitializer());
  } else {
    to.getOperandUse(0).set(from.getOperand(0));
  }
}

void renameAttachment(GlobalValue &symbol, StringRef from, StringRef to) {
  auto *variable = dyn_cast<GlobalVariable>(&symbol);
  if (MDNode *node = variable ? variable->getMetadata(from) : nullptr) {
    variable->setMetadata(from, nullptr);
    variable->setMetadata(to, node);
  }
}

Rewirer::Rewirer(Module &module, RemapFlags flags, ValueMapTypeRemapper *types, Resolve resolve)
    : module(module), types(types), resolve(std::move(resolve)),
      mapper(map, flags | RF_IgnoreMissingLocals | RF_DoNotRemapAtoms, types, this) {}

void Rewirer::rewire(GlobalValue &symbol) {
  if (auto *function = dyn_cast<Function>(&symbol)) {
    if (types)
      mapAttributeTypes(*function, *types);
    mapper.remapFunction(*function);
    return;
  }
  if (auto *object = dyn_cast<GlobalObject>(&symbol))
    mapper.remapGlobalObjectMetadata(*object);
  for (Use &operand : symbol.operands())
    operand.set(mapper.mapValue(*operand));
}

Value *Rewirer::materialize(Value *value) {
  if (auto *label = dyn_cast<BlockAddress>(value)) {
    if (label->getFunction()->getParent() == &module)
      return label;
    // Only metadata can get here. This is what LLVM leaves of a label whose block is gone.
    return ConstantExpr::getIntToPtr(ConstantInt::get(Type::getInt32Ty(module.getContext()), 1), label->getType());
  }
  auto *symbol = dyn_cast<GlobalValue>(value);
  return symbol && symbol->getParent() != &module ? resolve(*symbol) : nullptr;
}

void MetadataWalk::from(Metadata *root) {
  SmallVector<Metadata *, 16> pending{root};
  while (!pending.empty()) {
    auto *node = dyn_cast_or_null<MDNode>(pending.pop_back_val());
    if (node && seen.insert(node).second && visit(*node))
      append_range(pending, reverse(node->operands()));
  }
}

void MetadataWalk::from(const GlobalValue &symbol) {
  Attachments attachments;
  if (auto *object = dyn_cast<GlobalObject>(&symbol))
    object->getAllMetadata(attachments);
  for (auto [kind, node] : attachments)
    from(node);
  if (auto *function = dyn_cast<Function>(&symbol))
    for (const Instruction &instruction : instructions(*function))
      from(instruction);
}

void MetadataWalk::from(const Module &module) {
  for (const NamedMDNode &list : module.named_metadata())
    for (const MDNode *node : list.operands())
      from(const_cast<MDNode *>(node));
  for (const GlobalValue &symbol : module.global_values())
    from(symbol);
}

void MetadataWalk::from(const Instruction &instruction) {
  Attachments attachments;
  instruction.getAllMetadata(attachments);
  for (auto [kind, node] : attachments)
    from(node);
  for (const Value *operand : instruction.operand_values())
    if (auto *wrapped = dyn_cast<MetadataAsValue>(operand))
      from(wrapped->getMetadata());
  for (const DbgRecord &record : instruction.getDbgRecordRange()) {
    from(record.getDebugLoc().getAsMDNode());
    if (auto *variable = dyn_cast<DbgVariableRecord>(&record))
      from(variable->getRawVariable());
    else
      from(cast<DbgLabelRecord>(record).getRawLabel());
  }
}

} // namespace irgym
