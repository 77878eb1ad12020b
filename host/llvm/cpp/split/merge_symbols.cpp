#include "split/merge_symbols.h"

#include "split/split_mover.h"

using namespace llvm;

namespace irgym {

Error SymbolUnion::createIn(Module &whole) {
  if (Error lost = bindOriginals())
    return lost;
  std::string reserved = reservedPrefix(pieces.front().header.program);
  for (const Piece &piece : pieces)
    for (GlobalValue &symbol : piece.module->global_values())
      if (!bound.contains(&symbol) && !symbol.getName().starts_with(reserved))
        if (Error clash = bind(symbol, piece))
          return clash;

  for (MergedSymbol &symbol : symbols) {
    if (!symbol.model)
      continue;
    Type *type = types.remapType(symbol.model->getValueType());
    if (symbol.model->hasAppendingLinkage())
      type = ArrayType::get(type->getArrayElementType(), symbol.length);
    symbol.merged = createLike(whole, *symbol.model, type);
  }
  giveNames();
  return Error::success();
}

Error SymbolUnion::bindOriginals() {
  for (const SymbolRecord &record : pieces.front().header.symbols) {
    MergedSymbol &symbol = symbols.emplace_back();
    symbol.record = &record;
    symbol.name = record.name;
    byName[record.nameInPieces] = &symbol;
    // Passes may empty a list such as `llvm.global_ctors` and then delete it, or start one in another piece.
    if (!record.piece || record.linkage == GlobalValue::AppendingLinkage)
      continue;
    symbol.piece = &pieces[*record.piece];
    symbol.model = symbol.piece->module->getNamedValue(record.nameInPieces);
    if (!symbol.model || symbol.model->isDeclaration())
      return createStringError(symbol.piece->name + " no longer defines `" + record.nameInPieces +
                               "`: a pass that takes a piece for the whole program, such as `internalize`, may have "
                               "removed or renamed it");
    bound[symbol.model] = &symbol;
  }
  return Error::success();
}

MergedSymbol &SymbolUnion::symbolFor(GlobalValue &symbol) {
  auto fresh = [&] {
    MergedSymbol &made = symbols.emplace_back();
    made.name = symbol.getName();
    return &made;
  };
  // Every original is external in its piece, so a pass made this one, and it is private to that piece.
  if (symbol.hasLocalLinkage() || !symbol.hasName())
    return *fresh();
  MergedSymbol *&named = byName[symbol.getName()];
  if (!named)
    named = fresh();
  // An intrinsic's name does not tell unnamed structs apart. The merge renames these at its end.
  if (auto *function = dyn_cast<Function>(&symbol); function && function->isIntrinsic() && named->model &&
                                                    types.remapType(function->getValueType()) !=
                                                        types.remapType(named->model->getValueType()))
    return *fresh();
  return *named;
}

Error SymbolUnion::bind(GlobalValue &symbol, const Piece &piece) {
  MergedSymbol &merged = symbolFor(symbol);
  bound[&symbol] = &merged;
  GlobalValue *model = merged.model;
  auto clash = [&](StringRef how) {
    return createStringError(merged.piece->name + " and " + piece.name + " " + how + " `" + symbol.getName() + "`");
  };
  if (model && model->getType() != symbol.getType())
    return clash("disagree on the address space of");
  if (symbol.hasAppendingLinkage())
    merged.length += symbol.getValueType()->getArrayNumElements();

  if (!model || (model->isDeclaration() && !symbol.isDeclaration())) {
    merged.model = &symbol;
    merged.piece = &piece;
  } else if (symbol.isDeclaration()) {
    return Error::success();
  } else if (symbol.hasAppendingLinkage() || model->hasAppendingLinkage()) {
    auto element = [&](GlobalValue &list) { return types.remapType(list.getValueType()->getArrayElementType()); };
    if (symbol.getLinkage() != model->getLinkage() || element(symbol) != element(*model))
      return clash("disagree on the type of");
  } else if (symbol.isStrongDefinitionForLinker()) {
    // A weak second definition is a stand-in for an alias, or a helper that a pass added to several pieces.
    return clash("both define");
  }
  return Error::success();
}

// LLVM renames the later of two symbols with one name. The linker sees external names, and assembly may use those of
// the original locals, so these go first.
void SymbolUnion::giveNames() {
  auto rank = [](const MergedSymbol &symbol) {
    if (symbol.record)
      return GlobalValue::isLocalLinkage(symbol.record->linkage) ? 1 : 0;
    return symbol.model->hasLocalLinkage() ? 2 : 0;
  };
  for (int turn : {0, 1, 2})
    for (MergedSymbol &symbol : symbols)
      if (symbol.merged && rank(symbol) == turn)
        symbol.merged->setName(symbol.name);
}

void SymbolUnion::restoreProperties() const {
  std::string parked = reservedPrefix(pieces.front().header.program) + "vcall_visibility";
  for (const MergedSymbol &symbol : symbols) {
    if (!symbol.merged || !symbol.record || symbol.merged->isDeclaration() == symbol.record->piece.has_value())
      continue;
    symbol.record->restore(*symbol.merged);
    if (auto *variable = dyn_cast<GlobalVariable>(symbol.merged); variable && variable->hasMetadata())
      renameAttachment(*variable, parked, "vcall_visibility");
  }
}

} // namespace irgym
