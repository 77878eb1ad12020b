// The target machine that clang makes for its flags.
#include "pipeline/machine.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;
using namespace irgym;

namespace {

void setAssemblerOptions(const Codegen &codegen, MCTargetOptions &options) {
  options.ABIName = codegen.abi.text();
  options.MCIncrementalLinkerCompatible = codegen.incremental_linker;
  options.MCNoExecStack = codegen.no_executable_stack;
  options.MCRelaxAll = codegen.relax_all;
  options.X86RelaxRelocations = !codegen.no_relaxed_relocations;
  options.MCSaveTempLabels = codegen.temporary_labels;
  options.Crel = codegen.compact_relocations;
  options.Dwarf64 = codegen.dwarf64;
  options.EmitSFrameUnwind = codegen.sframe;
  options.SplitDwarfFile = codegen.split_dwarf_name.text();
  options.MCUseDwarfDirectory =
      codegen.no_dwarf_directory ? MCTargetOptions::DisableDwarfDirectory : MCTargetOptions::EnableDwarfDirectory;
  options.CompressDebugSections = StringSwitch<DebugCompressionType>(codegen.debug_compression.text())
                                      .Case("zlib", DebugCompressionType::Zlib)
                                      .Case("zstd", DebugCompressionType::Zstd)
                                      .Default(DebugCompressionType::None);
  for (const StringRef folder : split(codegen.include_folders.text(), '\n'))
    options.IASSearchPaths.push_back(folder.str());
}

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
                               .Case("sce", DebuggerKind::SCE)
                               .Case("dbx", DebuggerKind::DBX)
                               .Default(DebuggerKind::Default);
  options.ThreadModel = codegen.single_threaded ? ThreadModel::Single : ThreadModel::POSIX;
  options.AllowFPOpFusion = codegen.fuse_freely ? FPOpFusion::Fast : FPOpFusion::Standard;
  options.NoInfsFPMath = codegen.no_infinities;
  options.NoNaNsFPMath = codegen.no_nans;
  options.NoSignedZerosFPMath = codegen.no_signed_zeros;
  options.FunctionSections = codegen.function_sections;
  options.DataSections = codegen.data_sections;
  options.UniqueSectionNames = !codegen.no_unique_section_names;
  options.UseInitArray = !codegen.no_init_array;
  options.EmitAddrsig = codegen.address_significance;
  options.EnableTLSDESC = codegen.tls_descriptors;
  options.EmulatedTLS = codegen.emulated_tls;
  options.NoZerosInBSS = codegen.no_zeros_in_bss;
  options.EmitStackSizeSection = codegen.stack_size_section;
  options.EmitCallSiteInfo = codegen.call_site_info && codegen.level > 0 &&
                             (triple.isX86() || triple.isAArch64() || triple.getArch() == Triple::arm ||
                              triple.getArch() == Triple::armeb || triple.isMIPS() || triple.isRISCV());
  options.EABIVersion = StringSwitch<EABI>(codegen.eabi.text())
                            .Case("4", EABI::EABI4)
                            .Case("5", EABI::EABI5)
                            .Case("gnu", EABI::GNU)
                            .Default(EABI::Default);
  options.BinutilsVersion = TargetMachine::parseBinutilsVersion(codegen.binutils_version.text());
  options.SeparateNamedSections = codegen.separate_named_sections;
  options.TLSSize = codegen.tls_size;
  options.LoopAlignment = codegen.loop_alignment;
  options.DebugStrictDwarf = codegen.strict_dwarf;
  options.ForceDwarfFrameSection = codegen.force_dwarf_frame;
  // Lowering puts a path of its own here.
  options.StackUsageOutput = codegen.stack_usage ? "wanted" : "";
  setAssemblerOptions(codegen, options.MCOptions);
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
                        .Default(Reloc::PIC_);
  auto codeModel = StringSwitch<std::optional<CodeModel::Model>>(codegen->code_model.text())
                       .Case("tiny", CodeModel::Tiny)
                       .Case("small", CodeModel::Small)
                       .Case("kernel", CodeModel::Kernel)
                       .Case("medium", CodeModel::Medium)
                       .Case("large", CodeModel::Large)
                       .Default(std::nullopt);
  TargetMachine *machine = target->createTargetMachine(triple, codegen->cpu.text(), codegen->features.text(),
                                                       targetOptions(*codegen, triple), relocation, codeModel,
                                                       CodeGenOptLevel(codegen->level));
  if (machine)
    machine->setLargeDataThreshold(codegen->large_data_threshold);
  return machine;
}
