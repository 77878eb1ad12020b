// The `clang -cc1` flags that a module's own IR says it was made with.
//
// Functions carry their features, but an object's header, its file-scope assembly and the functions that the back end
// adds all follow the target machine. A linker that reads "compressed" in one header compresses the whole image.
#include "bindings.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/IR/Metadata.h>
#include <llvm/TargetParser/RISCVISAInfo.h>

#include <optional>

using namespace llvm;

namespace {

// The items that all the lists have. It is unset until it has seen one.
struct Common {
  void meet(const std::vector<std::string> &list) {
    if (items)
      erase_if(*items, [&](const std::string &item) { return !is_contained(list, item); });
    else
      items = list;
  }
  std::optional<std::vector<std::string>> items;
};

std::vector<std::string> commonTo(const Module &module, StringRef attribute) {
  Common common;
  StringSet<> seen;
  for (const Function &function : module) {
    const Attribute value = function.getFnAttribute(attribute);
    if (function.isDeclaration() || !value.isValid() || !seen.insert(value.getValueAsString()).second)
      continue;
    SmallVector<StringRef> items;
    SplitString(value.getValueAsString(), items, ",");
    common.meet({items.begin(), items.end()});
  }
  return common.items.value_or(std::vector<std::string>());
}

// RISC-V records the ISA of each file, which one function's `target` attribute does not change.
void applyRiscvIsa(const Module &module, std::vector<std::string> &features) {
  const auto *strings = dyn_cast_or_null<MDNode>(module.getModuleFlag("riscv-isa"));
  if (!strings)
    return;
  Common common;
  for (const MDOperand &string : strings->operands())
    if (const auto *text = dyn_cast<MDString>(string))
      if (const auto isa = expectedToOptional(RISCVISAInfo::parseNormalizedArchString(text->getString())))
        common.meet((*isa)->toFeatures(/*AddAllExtensions=*/true));
  if (!common.items)
    return;
  erase_if(features, [](StringRef feature) { return RISCVISAInfo::isSupportedExtensionFeature(feature.substr(1)); });
  append_range(features, *common.items);
}

} // namespace

extern "C" void irgym_recorded_flags(LLVMModuleRef reference, Sink word) {
  const Module &module = *unwrap(reference);
  auto option = [&](StringRef flag, StringRef value) {
    word(flag);
    word(value);
  };
  for (const std::string &cpu : commonTo(module, "target-cpu"))
    option("-target-cpu", cpu);
  std::vector<std::string> features = commonTo(module, "target-features");
  applyRiscvIsa(module, features);
  for (const std::string &feature : features)
    option("-target-feature", feature);
  if (const auto *abi = dyn_cast_or_null<MDString>(module.getModuleFlag("target-abi")))
    option("-target-abi", abi->getString());

  const std::optional<CodeModel::Model> model = module.getCodeModel();
  const std::array<StringRef, 5> models{"tiny", "small", "kernel", "medium", "large"};
  if (model && *model < models.size())
    word(("-mcmodel=" + models[*model]).str());
  // Position-independent code is right anywhere but in a kernel, so a module without the flag keeps the default.
  if (module.getPICLevel() != PICLevel::NotPIC || model == CodeModel::Kernel)
    option("-mrelocation-model", model == CodeModel::Kernel ? "static" : "pic");
}
