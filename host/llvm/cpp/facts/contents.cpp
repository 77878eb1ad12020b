#include "facts/contents.h"
#include "ir/flags.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/GlobalVariable.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>

using namespace llvm;

namespace irgym {
namespace {

template <typename Printable> stable_hash printed(const Printable &thing) {
  std::string text;
  raw_string_ostream stream(text);
  thing.print(stream);
  return xxh3_64bits(text);
}

} // namespace

// A thing that leads back to itself counts as 0 there.
template <typename Fill> stable_hash Contents::remembered(const void *thing, Fill fill) {
  if (const auto [found, isNew] = known.try_emplace(thing, 0); !isNew)
    return found->second;
  Words words;
  fill(words);
  return known[thing] = stable_hash_combine(words);
}

stable_hash Contents::of(const Type *type) {
  return remembered(type, [&](Words &words) { words.push_back(printed(*type)); });
}

stable_hash Contents::of(AttributeList attributes) {
  return remembered(attributes.getRawPointer(), [&](Words &words) {
    for (const unsigned index : attributes.indexes())
      for (const Attribute attribute : attributes.getAttributes(index))
        words.append({index, remembered(attribute.getRawPointer(),
                                        [&](Words &own) { own.push_back(xxh3_64bits(attribute.getAsString())); })});
  });
}

stable_hash Contents::of(const Metadata *metadata) {
  if (!metadata)
    return 0;
  return remembered(metadata, [&](Words &words) {
    words.push_back(metadata->getMetadataID());
    if (const auto *text = dyn_cast<MDString>(metadata))
      words.push_back(xxh3_64bits(text->getString()));
    else if (const auto *constant = dyn_cast<ConstantAsMetadata>(metadata))
      words.push_back(of(constant->getValue()));
    else if (const auto *tuple = dyn_cast<MDTuple>(metadata))
      for (const MDOperand &operand : tuple->operands())
        words.push_back(of(operand.get()));
  });
}

template <typename Holder> void Contents::addMetadata(const Holder &holder, Words &words) {
  SmallVector<std::pair<unsigned, MDNode *>, 4> attachments;
  holder.getAllMetadata(attachments);
  for (const auto &[kind, node] : attachments)
    words.append({kind, of(node)});
}

// No choice changes what a variable of the source starts as, and the size of a new table is in its type.
void Contents::addDeclaration(const GlobalValue &global, Words &words) {
  words.append({xxh3_64bits(global.getName()), of(global.getValueType()), global.getLinkage(), global.getVisibility(),
                global.getThreadLocalMode(), global.isDSOLocal(), global.isDeclaration(),
                xxh3_64bits(global.getSection())});
  if (const auto *variable = dyn_cast<GlobalVariable>(&global))
    words.append({encode(variable->getAlign()), variable->isConstant()});
  if (const auto *function = dyn_cast<Function>(&global))
    words.append({encode(function->getAlign()), function->getCallingConv(), of(function->getAttributes())});
}

stable_hash Contents::of(const Constant *constant) {
  return remembered(constant, [&](Words &words) {
    words.append({constant->getValueID(), constant->getRawSubclassOptionalData(), of(constant->getType())});
    if (const auto *global = dyn_cast<GlobalValue>(constant)) {
      addDeclaration(*global, words);
    } else if (const auto *integer = dyn_cast<ConstantInt>(constant)) {
      append_range(words, ArrayRef(integer->getValue().getRawData(), integer->getValue().getNumWords()));
    } else if (isa<ConstantData>(constant)) {
      words.push_back(printed(*constant));
    } else {
      words.push_back(flagsOf(*constant));
      if (const auto *address = dyn_cast<GEPOperator>(constant))
        words.push_back(of(address->getSourceElementType()));
      for (const Value *operand : constant->operand_values())
        words.push_back(isa<Constant>(operand) ? of(cast<Constant>(operand)) : 0);
    }
  });
}

// What an instruction holds beside its operands.
void Contents::addDetails(const Instruction &instruction, Words &words) {
  words.append({instruction.getOpcode(), instruction.getRawSubclassOptionalData(), flagsOf(instruction),
                of(instruction.getType()), getAtomicSyncScopeID(&instruction).value_or(0)});
  if (const auto *address = dyn_cast<GetElementPtrInst>(&instruction))
    words.push_back(of(address->getSourceElementType()));
  else if (const auto *slot = dyn_cast<AllocaInst>(&instruction))
    words.push_back(of(slot->getAllocatedType()));
  else if (const auto *call = dyn_cast<CallBase>(&instruction))
    words.append({of(call->getFunctionType()), of(call->getAttributes())});
  else if (const auto *shuffle = dyn_cast<ShuffleVectorInst>(&instruction))
    append_range(words, shuffle->getShuffleMask());
  else if (const auto *extraction = dyn_cast<ExtractValueInst>(&instruction))
    append_range(words, extraction->indices());
  else if (const auto *insertion = dyn_cast<InsertValueInst>(&instruction))
    append_range(words, insertion->indices());
  else if (const auto *choice = dyn_cast<SwitchInst>(&instruction))
    for (const auto &arm : choice->cases())
      words.push_back(of(arm.getCaseValue()));
  if (instruction.hasMetadata())
    addMetadata(instruction, words);
}

stable_hash Contents::ofBody(const Function &function) {
  std::vector<const Value *> locals;
  append_range(locals, make_pointer_range(function.args()));
  for (const BasicBlock &block : function) {
    locals.push_back(&block);
    append_range(locals, make_pointer_range(block));
  }
  DenseMap<const Value *, stable_hash> numbers(locals.size());
  for (const Value *local : locals)
    numbers.try_emplace(local, numbers.size() + 1);
  auto ofOperand = [&](const Value *operand) {
    if (const auto *constant = dyn_cast<Constant>(operand))
      return of(constant);
    if (const auto *wrapper = dyn_cast<MetadataAsValue>(operand))
      return of(wrapper->getMetadata());
    return isa<InlineAsm>(operand) ? printed(*operand) : numbers.lookup(operand);
  };

  Words words{of(&function)};
  addMetadata(function, words);
  for (const Value *local : locals) {
    for (const Use &use : local->uses())
      words.push_back(numbers.lookup(use.getUser()) << 24 | use.getOperandNo());
    if (const auto *instruction = dyn_cast<Instruction>(local)) {
      addDetails(*instruction, words);
      append_range(words, map_range(instruction->operand_values(), ofOperand));
    }
    if (const auto *phi = dyn_cast<PHINode>(local))
      append_range(words, map_range(phi->blocks(), ofOperand));
  }
  return stable_hash_combine(words);
}

} // namespace irgym
