// A toolchain's libraries are written for speed: libgcc takes 900 bytes to divide two 64-bit numbers, and as many again
// for the remainder. This pass gives the program short routines of its own, under the names that its code calls.
//
// They are local, so all other code keeps the library's.
#include "passes/registry.h"
#include "passes/routine_texts.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SourceMgr.h>

using namespace llvm;

namespace irgym {
namespace {

using namespace texts;

// The back end may copy or set this many bytes with no call.
constexpr unsigned MostInline = 64;

using Words = std::initializer_list<std::pair<StringRef, std::string>>;

std::string filled(StringRef form, Words words) {
  std::string text = form.str();
  for (const auto &[word, value] : words)
    for (size_t place = 0; (place = text.find(word, place)) != std::string::npos; place += value.size())
      text.replace(place, word.size(), value);
  return text;
}

class Routines {
public:
  Routines(Module &module, const Function &model, const MDNode &claims) : module(module), model(model) {
    for (const MDOperand &name : claims.operands())
      if (const auto *text = dyn_cast_or_null<MDString>(name))
        claimed.insert(text->getString());
    for (const Function &function : module)
      for (const Instruction &instruction : instructions(function)) {
        if (const auto *call = dyn_cast<MemIntrinsic>(&instruction); call && !call->isForceInlined())
          if (const auto *size = dyn_cast<ConstantInt>(call->getLength()); !size || size->getValue().ugt(MostInline))
            called.insert(isa<MemSetInst>(call) ? "memset" : isa<MemMoveInst>(call) ? "memmove" : "memcpy");
        // The back end shifts for these.
        const auto *divisor = instruction.isIntDivRem() ? dyn_cast<ConstantInt>(instruction.getOperand(1)) : nullptr;
        if (instruction.isBinaryOp() && !(divisor && divisor->getValue().isPowerOf2() && isUnsigned(instruction)))
          used.insert({instruction.getOpcode(), PowerOf2Ceil(instruction.getType()->getScalarSizeInBits())});
      }
  }

  void addForArm() {
    const StringRef features = model.getFnAttribute("target-features").getValueAsString();
    const bool isThumb1 =
        is_contained({Triple::ARMSubArch_v6m, Triple::ARMSubArch_v8m_baseline}, module.getTargetTriple().getSubArch());
    if (isThumb1 && !features.contains("+hwdiv") && isOpen({"__aeabi_idiv0"}))
      addArmDivision(32, {"__aeabi_uidivmod", "__aeabi_idivmod", "__aeabi_uidiv", "__aeabi_idiv"});
    if (isOpen({"__aeabi_ldiv0"}))
      addArmDivision(64, {"__aeabi_uldivmod", "__aeabi_ldivmod", "", ""});
    // Thumb-2's routines share their code already.
    if (isThumb1) {
      addSubtraction(32, "__aeabi_fsub", "__aeabi_fadd");
      addSubtraction(64, "__aeabi_dsub", "__aeabi_dadd");
    }
  }

  void addForRiscv() {
    const std::tuple<unsigned, StringRef, StringLiteral, bool> all[] = {
        {Instruction::UDiv, "__udivdi3", Quotient, false},
        {Instruction::URem, "__umoddi3", Remainder, false},
        {Instruction::SDiv, "__divdi3", Quotient, true},
        {Instruction::SRem, "__moddi3", Remainder, true}};
    for (const auto &[opcode, name, text, isSigned] : all)
      if (used.contains({opcode, 64}) && isOpen({name})) {
        add("irgym.divide", DivideUnsigned, 64);
        if (isSigned)
          add("irgym.divide.signed", DivideSigned, 64, "irgym.divide");
        add(name, text, 64, isSigned ? "irgym.divide.signed" : "irgym.divide");
      }
    const StringRef features = model.getFnAttribute("target-features").getValueAsString();
    auto has = [&](StringRef feature) { return is_contained(split(features, ','), feature); };
    if (!has("+f") && !has("+zfinx"))
      addSubtraction(32, "__subsf3", "__addsf3");
    if (!has("+d") && !has("+zdinx"))
      addSubtraction(64, "__subdf3", "__adddf3");
  }

  void addForStrings() {
    auto compare = [](bool hasSize, bool isText) {
      return filled(Compare, {{"$SIZE", hasSize ? ", i32 %size" : ""},
                              {"$DONE", hasSize ? "icmp eq i32 %index, %size" : "icmp eq i32 0, 1"},
                              {"$END", isText ? "0" : "-1"}});
    };
    const std::pair<StringRef, std::string> all[] = {
        {"memchr", FindByte.str()},       {"strchr", FindCharacter.str()},  {"strlen", Length.str()},
        {"strcmp", compare(false, true)}, {"strncmp", compare(true, true)}, {"memcmp", compare(true, false)}};
    for (const auto &[name, text] : all)
      if (isWanted(name))
        add(name, text, 32);
  }

  void addForMemory() {
    const bool hasCopy = isWanted("memcpy");
    if (hasCopy)
      add("memcpy", Copy, 32);
    if (isWanted("memmove")) {
      const StringRef copy = hasCopy ? "memcpy" : "irgym.copy";
      add(copy, Copy, 32);
      add("memmove", Move, 32, copy);
    }
    if (isWanted("memset"))
      add("memset", Fill, 32);
  }

private:
  // Of a routine of the C library. Other objects may compare its address with theirs, so that must not be taken.
  bool isWanted(StringRef name) const {
    const Function *declared = module.getFunction(name);
    LibFunc known = NotLibFunc;
    if (declared && (declared->hasAddressTaken() || declared->getCallingConv() != CallingConv::C ||
                     !TargetLibraryInfoImpl(module.getTargetTriple()).getLibFunc(*declared, known)))
      return false;
    return (called.contains(name) || (declared && !declared->use_empty())) && isOpen({name});
  }

  static bool isUnsigned(const Instruction &instruction) {
    return instruction.getOpcode() == Instruction::UDiv || instruction.getOpcode() == Instruction::URem;
  }

  // Whether these are the toolchain's own, and the image has them for this module alone.
  bool isOpen(ArrayRef<StringRef> names) const {
    return all_of(names, [&](StringRef name) {
      const GlobalValue *value = module.getNamedValue(name);
      return !claimed.contains(name) &&
             (!value || (isa<Function>(value) && value->isDeclaration() && !value->hasExternalWeakLinkage()));
    });
  }

  bool uses(std::initializer_list<unsigned> opcodes, unsigned bits) const {
    // Narrower integers are divided as words.
    return any_of(opcodes, [&](unsigned opcode) {
      return used.contains({opcode, bits}) ||
             (bits == 32 && (used.contains({opcode, 16}) || used.contains({opcode, 8})));
    });
  }

  // The names are of the unsigned and the signed routine, and then of those that give the quotient alone.
  void addArmDivision(unsigned bits, std::array<StringRef, 4> names) {
    auto isCalled = [&](StringRef name) { return module.getNamedValue(name) != nullptr; };
    if (any_of(names, isCalled))
      return;
    const bool isSigned = uses({Instruction::SDiv, Instruction::SRem}, bits) && isOpen({names[1], names[3]});
    const bool isUnsigned = uses({Instruction::UDiv, Instruction::URem}, bits);
    if ((isSigned || isUnsigned) && isOpen({names[0], names[2]}))
      alias(names[2], add(names[0], DivideUnsigned, bits));
    if (isSigned)
      alias(names[3], add(names[1], DivideSigned, bits, names[0]));
  }

  void addSubtraction(unsigned bits, StringRef name, StringRef sum) {
    if (used.contains({Instruction::FSub, bits}) && used.contains({Instruction::FAdd, bits}) && isOpen({name}) &&
        !module.getNamedValue(name) && !module.getNamedValue(sum))
      add(name, Subtract, bits, sum);
  }

  static void alias(StringRef name, Function &routine) {
    if (!name.empty())
      GlobalAlias::create(GlobalValue::InternalLinkage, name, &routine);
  }

  Function &declare(StringRef name, FunctionType *type) {
    return *cast<Function>(module.getOrInsertFunction(name, type).getCallee());
  }

  Function &add(StringRef name, StringRef form, unsigned bits, StringRef other = "") {
    SMDiagnostic failure;
    const std::string text = filled(form, {{"$TOP", std::to_string(bits - 1)}, {"$T", "i" + std::to_string(bits)}});
    const std::unique_ptr<Module> parsed = parseAssemblyString(text, failure, module.getContext());
    if (!parsed)
      reportFatalInternalError("the routine " + name + " is malformed: " + failure.getMessage());
    Function &written = *parsed->getFunction("self"), &routine = declare(name, written.getFunctionType());
    if (!routine.isDeclaration())
      return routine;
    if (Function *called = parsed->getFunction("other"))
      called->replaceAllUsesWith(&declare(other, called->getFunctionType()));
    for (auto [from, to] : zip(written.args(), routine.args()))
      from.replaceAllUsesWith(&to);
    routine.splice(routine.end(), &written);
    routine.setLinkage(GlobalValue::InternalLinkage);
    routine.setSubprogram(nullptr);
    routine.setVisibility(GlobalValue::DefaultVisibility);
    for (const Attribute::AttrKind kind : {Attribute::MinSize, Attribute::OptimizeForSize, Attribute::NoUnwind})
      routine.addFnAttr(kind);
    // The rest say how all of the program's code is to be made, such as for which core.
    for (const Attribute attribute : model.getAttributes().getFnAttrs())
      if (attribute.isStringAttribute())
        routine.addFnAttr(attribute);
    routine.addFnAttr("no-builtins");
    return routine;
  }

  Module &module;
  const Function &model;
  // The second has those that the back end is sure to call.
  StringSet<> claimed, called;
  // Opcodes, each with its width.
  DenseSet<std::pair<unsigned, uint64_t>> used;
};

void addRoutines(Module &module, const Plan &plan) {
  const MDNode *claims = claimsOfLink(module);
  const Triple &triple = module.getTargetTriple();
  auto isDefined = [](const Function &function) { return !function.isDeclaration(); };
  const auto model = find_if(module, isDefined);
  if (!claims || model == module.end() || !triple.isLittleEndian() || !(triple.isThumb() || triple.isRISCV32()) ||
      triple.getOS() != Triple::UnknownOS)
    return;
  auto agrees = [&](const Function &function) {
    return plan.has(&function, "routines", "short") &&
           function.getFnAttribute("target-features") == model->getFnAttribute("target-features");
  };
  if (!all_of(make_filter_range(module, isDefined), agrees))
    return;
  Routines routines(module, *model, *claims);
  if (triple.isThumb())
    routines.addForArm();
  else
    routines.addForRiscv();
  routines.addForStrings();
  routines.addForMemory();
}

const Registration registration(IrEdit{"routines", IrEdit::BeforeLowering, addRoutines});

} // namespace
} // namespace irgym
