// The tuner's entry points. Those that can fail return false after writing to `error`.
#include "bindings.h"
#include "pipeline/plan.h"
#include "facts/restraints.h"
#include "pipeline/whole.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/StructuralHash.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;
using namespace irgym;

namespace {

bool succeeded(Error failure, Sink error) {
  if (!failure)
    return true;
  error(toString(std::move(failure)));
  return false;
}

// NULs part them.
SmallVector<StringRef> namesIn(Slice words) {
  SmallVector<StringRef> names;
  words.text().split(names, '\0', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  return names;
}

} // namespace

extern "C" {

// Paths and debug information are not part of it.
uint64_t irgym_tune_structure(LLVMModuleRef module) { return StructuralHash(*unwrap(module), /*DetailedHash=*/true); }

void irgym_tune_code(LLVMModuleRef module, Sink code, Sink strings) {
  std::string codeText, stringsText;
  raw_string_ostream codeStream(codeText), stringsStream(stringsText);
  irgym::describeCode(*unwrap(module), codeStream, stringsStream);
  code(codeText);
  strings(stringsText);
}

uint8_t irgym_tune_restraint(LLVMModuleRef module, Sink reason) {
  irgym::Restraint restraint = irgym::restraintOf(*unwrap(module));
  reason(restraint.reason);
  return restraint.extent;
}

void irgym_tune_needed(LLVMModuleRef module, Sink names) {
  for (StringRef name : irgym::neededSymbols(*unwrap(module)))
    names(name);
}

// For each function with a body: its name, and then as numbers its size, whether it is local, whether it is
// special, how many functions it calls, and their indices.
void irgym_tune_calls(LLVMModuleRef module, Sink names, Sink numbers) {
  MapVector<const Function *, uint32_t> indices;
  for (const Function &function : *unwrap(module))
    if (!function.isDeclaration() && function.hasName())
      indices.try_emplace(&function, indices.size());
  irgym::HiddenUses uses(*unwrap(module));
  for (auto [function, index] : indices) {
    std::vector<uint32_t> row{function->getInstructionCount(), function->hasLocalLinkage(),
                              !irgym::whySpecial(*function, uses).empty(), 0};
    for (const Instruction &instruction : instructions(*function))
      if (auto *call = dyn_cast<CallBase>(&instruction); call && indices.contains(call->getCalledFunction()))
        row.push_back(indices.lookup(call->getCalledFunction()));
    row[3] = row.size() - 4;
    names(function->getName());
    numbers(row);
  }
}

bool irgym_tune_optimise(TargetMachine *machine, LLVMModuleRef module, Slice pipeline, Slice plan, Sink error) {
  Module &code = *unwrap(module);
  return succeeded(irgym::optimize(code, *machine, pipeline.text(), irgym::Plan(plan.text(), code)), error);
}

bool irgym_tune_optimise_whole(TargetMachine *machine, LLVMModuleRef module, Slice pipeline, Slice plan, Slice exports,
                               Slice wrapped, bool hasStandIns, Sink error) {
  Module &code = *unwrap(module);
  irgym::Visibility visibility{{from_range, namesIn(exports)}, {from_range, namesIn(wrapped)}, hasStandIns};
  auto optimize = [&] { return irgym::optimize(code, *machine, pipeline.text(), irgym::Plan(plan.text(), code)); };
  return succeeded(irgym::optimizeAsWhole(code, visibility, optimize), error);
}

bool irgym_tune_prepare(TargetMachine *machine, LLVMModuleRef module, Slice plan, Sink error) {
  Module &code = *unwrap(module);
  return succeeded(irgym::prepare(code, *machine, irgym::Plan(plan.text(), code)), error);
}

// For each function: its name, and then as numbers its bytes in sixteenths and a hash of its code.
bool irgym_tune_lower(TargetMachine *machine, LLVMModuleRef module, Slice plan, Sink object, Sink names, Sink numbers,
                      Sink error) {
  SmallString<0> buffer;
  irgym::Footprints footprints;
  Module &code = *unwrap(module);
  if (!succeeded(irgym::lower(code, *machine, irgym::Plan(plan.text(), code), buffer, footprints), error))
    return false;
  object(buffer.str());
  // Without prices the search is slower, and no less right.
  if (auto prices = expectedToOptional(irgym::price(buffer, footprints)))
    for (const auto &[name, bytes] : *prices) {
      names(name);
      numbers(std::vector<uint32_t>{uint32_t(bytes * 16), uint32_t(footprints[name].hash)});
    }
  return true;
}

bool irgym_tune_linkage(Slice object, Sink defined, Sink undefined, Sink error) {
  auto names = irgym::linkage(object.text());
  if (!names)
    return succeeded(names.takeError(), error);
  for (StringRef name : names->defined)
    defined(name);
  for (StringRef name : names->undefined)
    undefined(name);
  return true;
}

bool irgym_tune_localise(Slice object, Slice names, Sink result, Sink error) {
  SmallString<0> buffer;
  raw_svector_ostream stream(buffer);
  if (!succeeded(irgym::localize(object.text(), namesIn(names), stream), error))
    return false;
  result(buffer.str());
  return true;
}

void irgym_tune_image(Slice image, Sink description) {
  std::string text;
  raw_string_ostream stream(text);
  irgym::describeImage(image.text(), stream);
  description(text);
}
}
