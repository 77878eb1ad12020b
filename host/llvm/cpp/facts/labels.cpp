// The columns of `wit/deps/analysis.wit` that the module states itself: sections, uses, attributes and source lines.
#include "bindings.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

extern "C" {

void irgym_labels(LLVMModuleRef module, const LabelSinks *sinks) {
  std::vector<uint32_t> uses, owners;
  std::vector<uint8_t> taken;
  for (const Function &function : *unwrap(module)) {
    for (const Attribute attribute : function.getAttributes().getFnAttrs()) {
      owners.push_back(uses.size());
      if (attribute.isStringAttribute()) {
        sinks->names(attribute.getKindAsString());
        sinks->values(attribute.getValueAsString());
      } else {
        const StringRef name = Attribute::getNameFromAttrKind(attribute.getKindAsEnum());
        const std::string text = attribute.getAsString();
        sinks->names(name);
        sinks->values(StringRef(text).substr(name.size()).trim("()=\" "));
      }
    }
    sinks->sections(function.getSection());
    uses.push_back(function.getNumUses());
    taken.push_back(function.hasAddressTaken());
  }
  sinks->use_counts(uses);
  sinks->address_taken(taken);
  sinks->owners(owners);
}

void irgym_locations(LLVMModuleRef module, const LocationSinks *sinks) {
  StringMap<uint32_t> known;
  auto rowOf = [&](StringRef file) {
    const auto [entry, isNew] = known.try_emplace(file, known.size());
    if (isNew)
      sinks->file_names(file);
    return entry->second;
  };
  std::vector<uint32_t> files, lines, columns;
  for (const Function &function : *unwrap(module))
    for (const Instruction &instruction : instructions(function)) {
      const DILocation *place = instruction.getDebugLoc();
      files.push_back(place ? rowOf(place->getFilename()) : UINT32_MAX);
      lines.push_back(place ? place->getLine() : 0);
      columns.push_back(place ? place->getColumn() : 0);
    }
  sinks->files(files);
  sinks->lines(lines);
  sinks->columns(columns);
}
}
