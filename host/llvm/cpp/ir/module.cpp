// Reading and writing modules, and LLVM's diagnostics.
#include "bindings.h"
#include "facts/remarks.h"

#include <llvm/AsmParser/Parser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/Host.h>

using namespace llvm;

namespace {

constexpr size_t keptDiagnostics = 20;

// Without a handler, LLVM prints an error and exits.
struct Diagnostics : DiagnosticHandler {
  std::vector<std::string> errors, warnings;

  bool isAnyRemarkEnabled() const override { return irgym::wantsRemarks() || DiagnosticHandler::isAnyRemarkEnabled(); }
  bool isPassedOptRemarkEnabled(StringRef pass) const override {
    return irgym::wantsRemarks() || DiagnosticHandler::isPassedOptRemarkEnabled(pass);
  }
  bool isMissedOptRemarkEnabled(StringRef pass) const override {
    return irgym::wantsRemarks() || DiagnosticHandler::isMissedOptRemarkEnabled(pass);
  }
  bool isAnalysisRemarkEnabled(StringRef pass) const override {
    return irgym::wantsRemarks() || DiagnosticHandler::isAnalysisRemarkEnabled(pass);
  }

  bool handleDiagnostics(const DiagnosticInfo &info) override {
    irgym::noteRemark(info);
    auto &list = info.getSeverity() == DS_Error ? errors : warnings;
    if ((info.getSeverity() == DS_Error || info.getSeverity() == DS_Warning) && list.size() < keptDiagnostics) {
      raw_string_ostream stream(list.emplace_back());
      DiagnosticPrinterRawOStream printer(stream);
      info.print(printer);
    }
    return true;
  }
};

// As `opt` does, gives a module that has a triple and no data layout its target's.
std::optional<std::string> inferLayout(StringRef triple, StringRef layout) {
  std::string ignored;
  if (!layout.empty() || triple.empty() || !TargetRegistry::lookupTarget(Triple(triple), ignored))
    return std::nullopt;
  return Triple(triple).computeDataLayout();
}

} // namespace

extern "C" {

void irgym_initialize() {
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  InitializeAllAsmPrinters();
  InitializeAllAsmParsers();
}

void irgym_target_names(Sink names) {
  for (const Target &target : TargetRegistry::targets())
    names(target.getName());
}

void irgym_host_triple(Sink triple) { triple(sys::getDefaultTargetTriple()); }

bool irgym_same_target(Slice first, Slice second) {
  Triple a(Triple::normalize(first.text())), b(Triple::normalize(second.text()));
  bool sameFamily = a.getArch() == b.getArch() || (a.isArmMClass() && b.isArmMClass());
  return sameFamily && a.getSubArch() == b.getSubArch() && a.getObjectFormat() == b.getObjectFormat() &&
         (a.getOS() == b.getOS() || (a.isMacOSX() && b.isMacOSX())) && a.getEnvironment() == b.getEnvironment();
}

void irgym_collect_diagnostics(LLVMContextRef context) {
  unwrap(context)->setDiagnosticHandler(std::make_unique<Diagnostics>(), /*RespectFilters=*/true);
}

void irgym_take_diagnostics(LLVMContextRef context, bool errors, Sink sink) {
  auto *handler = const_cast<DiagnosticHandler *>(unwrap(context)->getDiagHandlerPtr());
  auto *diagnostics = static_cast<Diagnostics *>(handler);
  for (const std::string &text : std::exchange(errors ? diagnostics->errors : diagnostics->warnings, {}))
    sink(text);
}

void irgym_bitcode_producer(Slice bytes, Sink producer) {
  if (auto text = expectedToOptional(getBitcodeProducerString(MemoryBufferRef(bytes.text(), ""))))
    producer(*text);
}

LLVMModuleRef irgym_parse_bitcode(LLVMContextRef context, Slice name, Slice bytes, Sink error) {
  auto module =
      parseBitcodeFile(MemoryBufferRef(bytes.text(), name.text()), *unwrap(context), ParserCallbacks(inferLayout));
  if (module)
    return wrap(module->release());
  error(toString(module.takeError()));
  return nullptr;
}

LLVMModuleRef irgym_parse_text(LLVMContextRef context, Slice name, Slice bytes, Sink error) {
  // The lexer needs a NUL after the text.
  auto buffer = MemoryBuffer::getMemBufferCopy(bytes.text(), name.text());
  SMDiagnostic diagnostic;
  if (auto module = parseAssembly(*buffer, diagnostic, *unwrap(context), nullptr, inferLayout))
    return wrap(module.release());
  std::string text;
  raw_string_ostream stream(text);
  diagnostic.print(nullptr, stream, /*ShowColors=*/false);
  error(text);
  return nullptr;
}

void irgym_write_bitcode(LLVMModuleRef module, Sink bytes) {
  SmallString<0> buffer;
  raw_svector_ostream stream(buffer);
  // Register allocation depends on use-list order, so a copy without it would lower to different bytes.
  WriteBitcodeToFile(*unwrap(module), stream, /*ShouldPreserveUseListOrder=*/true);
  bytes(buffer.str());
}

bool irgym_has_assembly(LLVMModuleRef module) {
  for (const Function &function : *unwrap(module))
    for (const Instruction &instruction : instructions(function))
      if (const auto *call = dyn_cast<CallBase>(&instruction); call && call->isInlineAsm())
        return true;
  return !unwrap(module)->getModuleInlineAsm().empty();
}

size_t irgym_count_optnone(LLVMModuleRef module) {
  return count_if(*unwrap(module), [](const Function &f) { return !f.isDeclaration() && f.hasOptNone(); });
}
}
