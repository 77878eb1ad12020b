// The `clang -cc1` flags that clang's driver picks for a triple. They let IR be lowered where there is no clang.
#include "bindings.h"

#include <llvm/IR/Metadata.h>
#include <llvm/TargetParser/ARMTargetParser.h>
#include <llvm/TargetParser/Triple.h>

using namespace llvm;

namespace {

struct Defaults {
  StringRef cpu, abi, floatAbi;
  std::vector<StringRef> features;
};

Defaults armDefaults(const Triple &triple) {
  Defaults defaults;
  ARM::ArchKind arch = ARM::parseArch(triple.getArchName());
  defaults.cpu = ARM::getARMCPUForArch(triple, triple.getArchName());
  defaults.abi = ARM::computeDefaultTargetABI(triple);
  bool soft = !triple.isHardFloatABI() && !triple.isOSWindows();
  bool hasFpu = !soft || triple.isAndroid() || triple.isOSDarwin() || triple.getEnvironment() == Triple::GNUEABI;
  defaults.floatAbi = soft ? "soft" : "hard";
  if (hasFpu)
    ARM::getFPUFeatures(ARM::getDefaultFPU(defaults.cpu, arch), defaults.features);
  else
    defaults.features = {"+soft-float", "-fpregs"};
  unsigned version = ARM::parseArchVersion(triple.getArchName());
  if (version < 6 || arch == ARM::ArchKind::ARMV6M || arch == ARM::ArchKind::ARMV8MBaseline)
    defaults.features.push_back("+strict-align");
  return defaults;
}

Defaults riscvDefaults(const Triple &triple) {
  Defaults defaults{triple.isRISCV64() ? "generic-rv64" : "generic-rv32", triple.isRISCV64() ? "lp64" : "ilp32", "",
                    {"+m", "+a", "+c", "+relax"}};
  if (triple.getOS() != Triple::UnknownOS) {
    defaults.abi = triple.isRISCV64() ? "lp64d" : "ilp32d";
    defaults.features.insert(defaults.features.end(), {"+f", "+d"});
  }
  return defaults;
}

Defaults defaultsFor(const Triple &triple) {
  if (triple.isARM() || triple.isThumb())
    return armDefaults(triple);
  if (triple.isRISCV())
    return riscvDefaults(triple);
  if (triple.isAArch64())
    return triple.isOSDarwin() ? Defaults{triple.isMacOSX() ? "apple-m1" : "apple-a7", "darwinpcs", "", {}}
                               : Defaults{"generic", "aapcs", "", {"+v8a", "+fp-armv8", "+neon"}};
  switch (triple.getArch()) {
  case Triple::x86_64:
    return {triple.isOSDarwin() ? (triple.isMacOSXVersionLT(10, 12) ? "core2" : "penryn") : "x86-64", "", "", {}};
  case Triple::x86:
    return {triple.isOSLinux() ? "i686" : "pentium4", "", "", {}};
  case Triple::wasm32:
  case Triple::wasm64:
    return {"generic", "", "", {}};
  case Triple::ppc64le:
    return {"ppc64le", "elfv2", "hard", {}};
  case Triple::mips:
  case Triple::mipsel:
    return {"mips32r2", "o32", "hard", {"+fpxx", "+nooddspreg"}};
  case Triple::mips64:
  case Triple::mips64el:
    return {"mips64r2", "n64", "hard", {}};
  case Triple::systemz:
    return {"z196", "", "", {}};
  case Triple::loongarch64:
    return {"loongarch64", "lp64d", "", {"+64bit", "+f", "+d", "+lsx", "+ual", "+relax"}};
  default:
    return {};
  }
}

bool isPositionIndependent(const Triple &triple) {
  return triple.isOSLinux() || triple.isOSDarwin() || triple.isOSOpenBSD() || triple.isOSFuchsia() ||
         (triple.isOSWindows() && triple.isArch64Bit());
}

} // namespace

extern "C" void irgym_driver_defaults(Slice name, LLVMModuleRef module, Sink word) {
  Triple triple(Triple::normalize(name.text()));
  Defaults defaults = defaultsFor(triple);
  // The module knows its ABI better than the triple does, and LLVM refuses a mismatch.
  if (auto *abi = dyn_cast_or_null<MDString>(unwrap(module)->getModuleFlag("target-abi")))
    defaults.abi = abi->getString();

  auto option = [&](StringRef flag, StringRef value) {
    if (!value.empty()) {
      word(flag);
      word(value);
    }
  };
  auto flagIf = [&](bool wanted, StringRef flag) {
    if (wanted)
      word(flag);
  };
  option("-triple", triple.str());
  option("-mrelocation-model", isPositionIndependent(triple) ? "pic" : "static");
  option("-target-cpu", defaults.cpu);
  option("-target-abi", defaults.abi);
  option("-mfloat-abi", defaults.floatAbi);
  for (StringRef feature : defaults.features)
    option("-target-feature", feature);
  flagIf(triple.isOSBinFormatELF() || triple.isOSBinFormatCOFF(), "-faddrsig");
  flagIf(triple.hasDefaultTLSDESC(), "-enable-tlsdesc");
  flagIf(triple.hasDefaultEmulatedTLS(), "-femulated-tls");
  flagIf(triple.isOSCygMing() || triple.getArch() == Triple::avr, "-fno-use-init-array");
  flagIf(triple.isOSCygMing() && triple.isArch64Bit(), "-exception-model=seh");
  flagIf(triple.isWindowsMSVCEnvironment(), "-mincremental-linker-compatible");
  flagIf(!triple.isOSWindows(), triple.isOSDarwin() ? "-debugger-tuning=lldb" : "-debugger-tuning=gdb");
  flagIf(!unwrap(module)->debug_compile_units().empty(), "-debug-info-kind=constructor");
  word("-Oz");
  word("-vectorize-slp");
}
