#include "split/merge_types.h"

using namespace llvm;

namespace irgym {

void TypeUnion::add(const Module &piece, const Header &header) {
  for (auto &[name, type] : header.types) {
    names[type] = name;
    type->setName("");
  }
  for (StructType *type : piece.getIdentifiedStructTypes()) {
    names.try_emplace(type, type->getName());
    type->setName("");
  }
}

Type *TypeUnion::remapType(Type *type) {
  if (Type *known = mapped.lookup(type))
    return known;
  SmallVector<Type *> parts;
  for (Type *part : type->subtypes())
    parts.push_back(remapType(part));
  Type *result = rebuild(*type, parts);
  mapped[result] = result;
  return mapped[type] = result;
}

Type *TypeUnion::rebuild(Type &type, ArrayRef<Type *> parts) {
  if (auto *record = dyn_cast<StructType>(&type))
    return record->isLiteral() ? StructType::get(type.getContext(), parts, record->isPacked()) : unite(*record, parts);
  if (auto *array = dyn_cast<ArrayType>(&type))
    return ArrayType::get(parts[0], array->getNumElements());
  if (auto *function = dyn_cast<FunctionType>(&type))
    return FunctionType::get(parts[0], parts.drop_front(), function->isVarArg());
  if (auto *target = dyn_cast<TargetExtType>(&type))
    return TargetExtType::get(type.getContext(), target->getName(), parts, target->int_params());
  return &type;
}

StructType *TypeUnion::unite(StructType &type, ArrayRef<Type *> parts) {
  std::string name = names.lookup(&type);
  Type *body = type.isOpaque() ? nullptr : StructType::get(type.getContext(), parts, type.isPacked());
  StructType *&result = united[{name, body}];
  if (!result) {
    result = type.elements() == parts ? &type : StructType::create(type.getContext(), parts, "", type.isPacked());
    unitedInOrder.emplace_back(result, name);
  }
  return result;
}

void TypeUnion::restoreNames(StringRef prefix) {
  for (auto &[type, name] : unitedInOrder) {
    if (StringRef(name).starts_with(prefix))
      continue;
    // IR text may define a type that nothing uses, and so `add` never saw.
    if (auto *holder = StructType::getTypeByName(type->getContext(), name); holder && !mapped.contains(holder))
      holder->setName("");
    type->setName(name);
  }
}

} // namespace irgym
