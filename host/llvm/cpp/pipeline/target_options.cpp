// The target machine that clang makes for its flags.
#include "pipeline/machine.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;
using namespace irgym;

namespace {

TargetOptions targetOptions(const Codegen &codegen, const Triple &triple) {
  TargetOptions options;
  options.FloatABIType = StringSwitch<FloatABI::ABIType>(codegen.float_abi.text())
                             .Cases({"soft", "softfp"}, FloatABI::Soft)
                             .Case("hard", FloatABI::Hard)
                             .Default(FloatABI::Default);
  options.ExceptionModel = StringSwitch<ExceptionHandling>(codegen.exception_model.text())
                               .Case("dwarf", ExceptionHandling::DwarfCFI)
                               .Case("sjlj", ExceptionHandling::SjLj)
                               .Case("seh", ExceptionHandling::WinEH)
                               .Default(ExceptionHandling::None);
  options.DebuggerTuning = StringSwitch<DebuggerKind>(codegen.debugger_tuning.text())
                               .Case("gdb", DebuggerKind::GDB)
                               .Case("lldb", DebuggerKind::LLDB)
                               .Default(DebuggerKind::Default);
  options.ThreadModel = codegen.single_threaded ? ThreadModel::Single : ThreadModel::POSIX;
  options.AllowFPOpFusion = codegen.fuse_freely ? FPOpFusion::Fast : FPOpFusion::Standard;
  options.NoInfsFPMath = codegen.no_infinities;
  options.NoNaNsFPMath = codegen.no_nans;
  options.NoSignedZerosFPMath = codegen.no_signed_zeros;
  options.FunctionSections = codegen.function_sections;
  options.DataSections = codegen.data_sections;
  options.UniqueSectionNames = codegen.unique_section_names;
  options.UseInitArray = codegen.init_array;
  options.EmitAddrsig = codegen.address_significance;
  options.EnableTLSDESC = codegen.tls_descriptors;
  options.EmulatedTLS = codegen.emulated_tls;
  options.NoZerosInBSS = !codegen.zeros_in_bss;
  options.EmitStackSizeSection = codegen.stack_size_section;
  options.EmitCallSiteInfo = codegen.call_site_info && codegen.level > 0 &&
                             (triple.isX86() || triple.isAArch64() || triple.getArch() == Triple::arm ||
                              triple.getArch() == Triple::armeb || triple.isMIPS() || triple.isRISCV());
  options.MCOptions.ABIName = codegen.abi.text();
  options.MCOptions.MCIncrementalLinkerCompatible = codegen.incremental_linker;
  options.MCOptions.MCUseDwarfDirectory = MCTargetOptions::EnableDwarfDirectory;
  for (const StringRef folder : split(codegen.include_folders.text(), '\n'))
    options.MCOptions.IASSearchPaths.push_back(folder.str());
  return options;
}

} // namespace

extern "C" TargetMachine *irgym_clang_machine(const Codegen *codegen, Sink error) {
  const Triple triple(codegen->triple.text());
  const Target *target = findTarget(triple, error);
  if (!target)
    return nullptr;
  auto relocation = StringSwitch<Reloc::Model>(codegen->relocation_model.text())
                        .Case("static", Reloc::Static)
                        .Case("dynamic-no-pic", Reloc::DynamicNoPIC)
                        .Case("ropi", Reloc::ROPI)
                        .Case("rwpi", Reloc::RWPI)
                        .Case("ropi-rwpi", Reloc::ROPI_RWPI)
                        .Default(Reloc::PIC_);
  auto codeModel = StringSwitch<std::optional<CodeModel::Model>>(codegen->code_model.text())
                       .Case("tiny", CodeModel::Tiny)
                       .Case("small", CodeModel::Small)
                       .Case("kernel", CodeModel::Kernel)
                       .Case("medium", CodeModel::Medium)
                       .Case("large", CodeModel::Large)
                       .Default(std::nullopt);
  return target->createTargetMachine(triple, codegen->cpu.text(), codegen->features.text(),
                                     targetOptions(*codegen, triple), relocation, codeModel,
                                     CodeGenOptLevel(codegen->level));
}
