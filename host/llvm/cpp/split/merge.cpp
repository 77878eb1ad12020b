// Merges pieces. LLVM's linker would take time for the whole at each piece, and would duplicate compile units.
#include "split/lent_assembly.h"
#include "split/merge_debug.h"
#include "split/merge_pieces.h"
#include "split/merge_symbols.h"
#include "bindings.h"
#include "split/split_mover.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Intrinsics.h>

using namespace llvm;

namespace irgym {
namespace {

class Merger {
public:
  Merger(Module &whole, const SymbolUnion &symbols, TypeUnion &types, ArrayRef<Piece> pieces)
      : whole(whole), symbols(symbols), types(types), prefix(reservedPrefix(pieces.front().header.program)),
        debug(prefix) {
    for (const Piece &piece : pieces)
      debug.preferFullUnits(*piece.module);
  }

  Error add(const Piece &piece) {
    std::string stray;
    Rewirer rewirer(whole, RF_ReuseAndMutateDistinctMDs, &types, [&](GlobalValue &symbol) -> Constant * {
      if (const MergedSymbol *found = symbols.find(symbol))
        return found->merged;
      stray = symbol.getName();
      return PoisonValue::get(symbol.getType());
    });
    shareMetadata(piece, rewirer);

    std::vector<GlobalValue *> moved;
    std::vector<std::pair<GlobalVariable *, Constant *>> parts;
    for (GlobalValue &symbol : piece.module->global_values()) {
      const MergedSymbol *found = symbols.find(symbol);
      if (found && symbol.hasAppendingLinkage() && !symbol.isDeclaration())
        parts.emplace_back(cast<GlobalVariable>(found->merged), cast<GlobalVariable>(symbol).getInitializer());
      if (found && found->model == &symbol) {
        takeDefinition(*found->merged, symbol);
        moved.push_back(found->merged);
      }
    }
    for (GlobalValue *symbol : moved)
      rewirer.rewire(*symbol);
    for (auto [list, part] : parts)
      append(*list, *rewirer.rewired(*part));
    addNamedMetadata(piece, rewirer);
    const std::string &assembly = piece.module->getModuleInlineAsm();
    whole.appendModuleInlineAsm(piece.header.index == 0 ? assembly : withoutLentAssembly(assembly));

    if (stray.empty())
      return Error::success();
    return createStringError(piece.name + " uses `" + stray + "`, which only stands in for another piece's symbol: " +
                             "a pass has taken the piece for the whole program");
  }

  void finish() {
    for (auto &[list, elements] : lists)
      list->setInitializer(ConstantArray::get(cast<ArrayType>(list->getValueType()), elements));
    symbols.restoreProperties();
    debug.finish(whole);
    types.restoreNames(prefix);
    for (Function &function : make_early_inc_range(whole))
      if (auto renamed = Intrinsic::remangleIntrinsicFunction(&function)) {
        function.replaceAllUsesWith(*renamed);
        function.eraseFromParent();
      }
  }

private:
  void shareMetadata(const Piece &piece, Rewirer &rewirer) {
    for (auto [number, node] : piece.header.identities)
      rewirer.replace(*node, identities.try_emplace(number, node).first->second);
    std::vector<MDNode *> nodes;
    MetadataWalk([&](MDNode &node) {
      nodes.push_back(&node);
      return true;
    }).from(*piece.module);
    std::vector<const MDNode *> attached;
    for (const Function &function : *piece.module)
      if (!function.isDeclaration() && function.getSubprogram())
        attached.push_back(function.getSubprogram());
    debug.add(nodes, attached, rewirer);
  }

  void append(GlobalVariable &list, const Constant &part) {
    std::vector<Constant *> &elements = lists[&list];
    for (uint64_t index = 0; index < part.getType()->getArrayNumElements(); ++index)
      elements.push_back(part.getAggregateElement(index));
  }

  // The first piece has the original's. Another adds only what is new, which is what a pass made.
  void addNamedMetadata(const Piece &piece, Rewirer &rewirer) {
    for (NamedMDNode &list : piece.module->named_metadata()) {
      NamedMDNode *own = whole.getOrInsertNamedMetadata(list.getName());
      bool flags = &list == piece.module->getModuleFlagsMetadata();
      for (MDNode *node : list.operands()) {
        MDNode *rewired = rewirer.rewired(*node);
        Metadata *key = flags ? rewired->getOperand(1).get() : rewired;
        if (listed.insert({own, key}).second || piece.header.index == 0)
          own->addOperand(rewired);
      }
    }
  }

  Module &whole;
  const SymbolUnion &symbols;
  TypeUnion &types;
  std::string prefix;
  DebugUnion debug;
  std::map<uint32_t, MDNode *> identities;
  MapVector<GlobalVariable *, std::vector<Constant *>> lists;
  DenseSet<std::pair<NamedMDNode *, Metadata *>> listed;
};

Error merge(Module &whole, std::vector<Piece> &pieces, TypeUnion &types) {
  if (Error wrong = arrange(pieces))
    return wrong;
  const Piece &first = pieces.front();
  whole.setModuleIdentifier(first.module->getSourceFileName());
  whole.setSourceFileName(first.module->getSourceFileName());
  whole.setTargetTriple(first.module->getTargetTriple());
  whole.setDataLayout(first.module->getDataLayout());

  SymbolUnion symbols(pieces, types);
  if (Error clash = symbols.createIn(whole))
    return clash;
  Merger merger(whole, symbols, types, pieces);
  for (const Piece &piece : pieces)
    if (Error stray = merger.add(piece))
      return stray;
  merger.finish();
  return Error::success();
}

} // namespace

} // namespace irgym

using namespace irgym;

// The pieces read so far, all in the context of the module that they will be merged into.
struct Gathering {
  std::vector<Piece> pieces;
  TypeUnion types;
};

extern "C" {

Gathering *irgym_gathering_new() { return new Gathering; }

void irgym_gathering_free(Gathering *gathering) { delete gathering; }

// Takes over `module`.
void irgym_gathering_add(Gathering *gathering, Slice name, LLVMModuleRef module, Sink error) {
  std::unique_ptr<Module> owned(unwrap(module));
  auto header = Header::takeFrom(*owned);
  if (!header)
    return error(StringRef(toString(header.takeError())));
  gathering->types.add(*owned, *header);
  gathering->pieces.push_back({name.text().str(), std::move(owned), std::move(*header)});
}

void irgym_merge(Gathering *gathering, LLVMModuleRef whole, Sink error) {
  if (Error failure = merge(*unwrap(whole), gathering->pieces, gathering->types))
    error(StringRef(toString(std::move(failure))));
}
}
