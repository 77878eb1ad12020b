// Cuts a module into pieces by a plan that has been checked.
#include "bindings.h"
#include "split/lent_assembly.h"
#include "split/split_debug.h"
#include "split/split_header.h"
#include "split/split_mover.h"
#include "facts/symbols.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/TypeFinder.h>
#include <llvm/Support/xxhash.h>

using namespace llvm;

namespace irgym {
namespace {

// For each piece, the rows of the `SymbolTable` that it defines.
using Plan = std::vector<ArrayRef<uint32_t>>;

std::string digest(const Module &module, const Plan &plan) {
  SmallString<0> bytes;
  raw_svector_ostream stream(bytes);
  WriteBitcodeToFile(module, stream);
  for (auto &piece : plan) {
    for (uint32_t row : piece)
      stream << row << ',';
    stream << ';';
  }
  return utohexstr(xxh3_64bits(bytes.str()), /*LowerCase=*/true, /*Width=*/16);
}

// Whether passes know an external symbol of this name, or may add calls to one.
bool meansSomethingToLlvm(StringRef name, const TargetLibraryInfoImpl &library) {
  // Passes only add the intrinsics of these. They go by the name to keep from making one of them call itself.
  if (name == "memcpy" || name == "memmove" || name == "memset")
    return false;
  LibFunc known;
  if (library.getLibFunc(name, known) || name == "main" || name.contains("mcount"))
    return true;
  return !name.contains('.') && (name.starts_with("__") || name.starts_with("_Unwind_") || name.starts_with("objc_"));
}

// Gives a symbol a name and a linkage with which no pass may drop it, or assume that it sees all of its uses.
void expose(GlobalValue &symbol, uint32_t row, const TargetLibraryInfoImpl &library) {
  if (!symbol.hasName())
    symbol.setName("unnamed." + Twine(row));
  else if (symbol.hasLocalLinkage() && meansSomethingToLlvm(symbol.getName(), library))
    symbol.setName(symbol.getName().str() + ".local");

  if (symbol.hasLocalLinkage()) {
    symbol.setLinkage(GlobalValue::ExternalLinkage);
    symbol.setVisibility(GlobalValue::HiddenVisibility);
  } else if (symbol.hasLinkOnceLinkage()) {
    symbol.setLinkage(GlobalValue::getWeakLinkage(symbol.hasLinkOnceODRLinkage()));
  } else if (symbol.hasAvailableExternallyLinkage()) {
    symbol.setLinkage(GlobalValue::WeakODRLinkage);
    symbol.setDLLStorageClass(GlobalValue::DefaultStorageClass);
  }
}

bool mentionsSymbol(MDNode &root) {
  bool found = false;
  MetadataWalk([&](MDNode &node) {
    for (const Metadata *operand : node.operands())
      if (auto *constant = dyn_cast_or_null<ConstantAsMetadata>(operand))
        found |= !isa<ConstantData>(constant->getValue());
    return !found;
  }).from(&root);
  return found;
}

// The module being cut, and all that is worked out once for every piece.
struct Source {
  Source(Module &module, const Plan &plan)
      : module(module), table(module), program(digest(module, plan)), prefix(reservedPrefix(program)),
        debug(module, prefix) {
    TargetLibraryInfoImpl library(module.getTargetTriple());
    for (auto [row, symbol] : enumerate(table.symbols())) {
      records.push_back(SymbolRecord::of(*symbol));
      expose(*symbol, row, library);
      records.back().nameInPieces = symbol->getName();
      // With this, `globaldce` would drop each virtual function that the vtable's own piece doesn't call.
      renameAttachment(*symbol, "vcall_visibility", prefix + "vcall_visibility");
    }
    for (auto [index, rows] : enumerate(plan)) {
      for (uint32_t row : rows)
        records[row].piece = index;
      auto function = find_if(rows, [&](uint32_t row) { return isa<Function>(table.symbols()[row]); });
      labels.push_back(index == 0 ? "globals" : records[function == rows.end() ? rows[0] : *function].nameInPieces);
    }
    if (NamedMDNode *list = module.getModuleFlagsMetadata())
      copy_if(list->operands(), std::back_inserter(flags), [](MDNode *flag) { return !mentionsSymbol(*flag); });
  }

  Module &module;
  SymbolTable table;
  std::string program;
  std::string prefix;
  DebugSharing debug;
  std::vector<SymbolRecord> records;
  std::vector<std::string> labels;
  std::string lentAssembly = assemblyToLend(module.getModuleInlineAsm());
  // The module flags that every piece gets.
  std::vector<MDNode *> flags;
  // Numbers for what has no name.
  DenseMap<const MDNode *, uint32_t> identities;
  DenseMap<const StructType *, uint32_t> types;
};

class Cutter {
public:
  Cutter(Source &source, uint32_t index)
      : source(source), piece(source.labels[index], source.module.getContext()),
        rewirer(piece, RF_None, nullptr, [this](GlobalValue &symbol) { return resolve(symbol); }),
        debug(source.debug, piece, rewirer), walk([this](MDNode &node) { return prepare(node); }) {
    header.program = source.program;
    header.index = index;
    header.count = source.labels.size();
    piece.setSourceFileName(source.module.getSourceFileName());
    piece.setTargetTriple(source.module.getTargetTriple());
    piece.setDataLayout(source.module.getDataLayout());
  }

  Module &cut(ArrayRef<uint32_t> rows) {
    for (uint32_t row : rows) {
      take(*source.table.symbols()[row]);
      for (const Reference &reference : source.table.referencesFrom(row)) {
        GlobalValue *target = source.table.symbols()[reference.target];
        namesOfObject[target->getAliaseeObject()].insert(target);
      }
    }
    if (header.index == 0)
      takeWhatNoFunctionOwns();
    else
      for (MDNode *flag : source.flags)
        copy(*flag, *piece.getOrInsertModuleFlagsMetadata());
    // Rewiring a symbol takes the declarations that it uses, so the list grows.
    for (size_t next = 0; next < taken.size(); ++next) {
      walk.from(*taken[next]);
      rewirer.rewire(*taken[next]);
    }
    if (header.index > 0 && irgym_has_assembly(wrap(&piece)))
      piece.setModuleInlineAsm(source.lentAssembly);
    debug.finish();
    anchorWhatMetadataNeeds();
    addHeader();
    return piece;
  }

private:
  GlobalValue *take(GlobalValue &symbol) {
    GlobalValue *made = createLike(piece, symbol, symbol.getValueType());
    made->setName(symbol.getName());
    takeDefinition(*made, symbol);
    taken.push_back(made);
    return counterparts[&symbol] = made;
  }

  void takeWhatNoFunctionOwns() {
    piece.setModuleInlineAsm(source.module.getModuleInlineAsm());
    std::vector<bool> used(source.records.size());
    for (const Reference &reference : source.table.references())
      used[reference.target] = true;
    for (auto [row, record] : enumerate(source.records))
      if (!record.piece && !used[row])
        take(*source.table.symbols()[row]);
    for (NamedMDNode &list : source.module.named_metadata()) {
      NamedMDNode *own = piece.getOrInsertNamedMetadata(list.getName());
      for (MDNode *node : list.operands())
        copy(*node, *own);
    }
    header.labels = source.labels;
    header.symbols = source.records;
  }

  void copy(MDNode &node, NamedMDNode &list) {
    walk.from(&node);
    list.addOperand(rewirer.rewired(node));
  }

  // Sees each node before it is rewired, and says whether its operands are needed.
  bool prepare(MDNode &node) {
    if (isa<MDTuple>(node) && node.isDistinct() && node.getNumOperands() == 0) {
      uint32_t number = source.identities.try_emplace(&node, source.identities.size()).first->second;
      header.identities.emplace_back(number, rewirer.rewired(node));
    }
    return header.index == 0 || !debug.lighten(node);
  }

  GlobalValue *resolve(GlobalValue &symbol) {
    if (GlobalValue *known = counterparts.lookup(&symbol))
      return known;
    if (!source.records[source.table.row(symbol)].piece)
      return take(symbol);
    GlobalValue *made = isa<Function, GlobalVariable>(symbol) ? declareObject(symbol) : declareIndirect(symbol);
    made->setName(symbol.getName());
    made->setVisibility(symbol.getVisibility());
    made->setDSOLocal(symbol.isDSOLocal());
    return counterparts[&symbol] = made;
  }

  GlobalValue *declareObject(const GlobalValue &object) {
    GlobalValue *made = createLike(piece, object, object.getValueType());
    made->setLinkage(GlobalValue::ExternalLinkage);
    made->setDLLStorageClass(GlobalValue::DefaultStorageClass);
    if (auto *function = dyn_cast<Function>(made)) {
      // On a declaration, passes read these as a promise never to call into this module.
      function->removeFnAttr(Attribute::NoCallback);
      function->removeFnAttr(Attribute::NoRecurse);
    }
    return made;
  }

  // LLVM cannot declare an alias or an ifunc, and it takes two declarations for two separate objects.
  GlobalValue *declareIndirect(const GlobalValue &symbol) {
    unsigned space = symbol.getAddressSpace();
    const GlobalObject *object = symbol.getAliaseeObject();
    if (auto *type = dyn_cast<FunctionType>(symbol.getValueType())) {
      auto *made = Function::Create(type, GlobalValue::ExternalLinkage, space, "", &piece);
      if (auto *function = dyn_cast_or_null<Function>(object))
        made->setCallingConv(function->getCallingConv());
      // No pass decides a comparison with such an address.
      made->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
      return made;
    }
    auto *variable = dyn_cast_or_null<GlobalVariable>(object);
    bool whole = variable && symbol.stripPointerCastsAndAliases() == variable &&
                 symbol.getValueType() == variable->getValueType() && space == variable->getAddressSpace();
    if (whole && namesOfObject[object].size() <= 1)
      return declareObject(*variable);
    // Passes assume nothing of where a weak alias points.
    Type *byte = Type::getInt8Ty(piece.getContext());
    auto *unknown = new GlobalVariable(piece, byte, false, GlobalValue::WeakAnyLinkage, Constant::getNullValue(byte),
                                       source.prefix + "unknown", nullptr, symbol.getThreadLocalMode(), space);
    auto *made = GlobalAlias::create(symbol.getValueType(), space, GlobalValue::WeakAnyLinkage, "", unknown, &piece);
    made->setThreadLocalMode(symbol.getThreadLocalMode());
    return made;
  }

  // Metadata is no use of a declaration. If `globaldce` dropped one, `!associated` would be left with a null.
  void anchorWhatMetadataNeeds() {
    auto *pointer = PointerType::getUnqual(piece.getContext());
    SmallVector<Constant *> needed;
    for (GlobalValue &symbol : piece.global_values())
      if (symbol.isDeclaration() && symbol.isUsedByMetadata() && !symbol.getName().starts_with("llvm."))
        needed.push_back(ConstantExpr::getPointerBitCastOrAddrSpaceCast(&symbol, pointer));
    if (needed.empty())
      return;
    auto *type = ArrayType::get(pointer, needed.size());
    auto *anchor = new GlobalVariable(piece, type, false, GlobalValue::AppendingLinkage,
                                      ConstantArray::get(type, needed), source.prefix + "needed");
    anchor->setSection("llvm.metadata");
  }

  void addHeader() {
    TypeFinder types;
    types.run(piece, /*onlyNamed=*/false);
    for (StructType *type : types) {
      if (type->isLiteral() || type->isOpaque())
        continue;
      uint32_t number = source.types.try_emplace(type, source.types.size()).first->second;
      header.types.emplace_back(type->hasName() ? type->getName().str() : source.prefix + utostr(number), type);
    }
    header.addTo(piece);
  }

  Source &source;
  Module piece;
  Header header;
  Rewirer rewirer;
  DebugSharing::Piece debug;
  MetadataWalk walk;
  std::vector<GlobalValue *> taken;
  DenseMap<const GlobalValue *, GlobalValue *> counterparts;
  // The symbols through which this piece reaches each object.
  DenseMap<const GlobalObject *, SmallPtrSet<const GlobalValue *, 2>> namesOfObject;
};

} // namespace

} // namespace irgym

using namespace irgym;

// Leaves `module` without its function bodies.
extern "C" void irgym_cut(LLVMModuleRef module, const uint32_t *rows, const size_t *lengths, size_t count, Sink labels,
                          Sink pieces) {
  Plan plan;
  for (size_t length : ArrayRef(lengths, count))
    plan.emplace_back(std::exchange(rows, rows + length), length);
  Source source(*unwrap(module), plan);
  for (auto [index, own] : enumerate(plan)) {
    SmallString<0> bytes;
    raw_svector_ostream stream(bytes);
    WriteBitcodeToFile(Cutter(source, index).cut(own), stream, /*ShouldPreserveUseListOrder=*/true);
    labels(StringRef(source.labels[index]));
    pieces(bytes.str());
  }
}
