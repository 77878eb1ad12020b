// A toolchain's libraries are written for speed: libgcc takes 900 bytes to divide two 64-bit numbers, and as many again
// for the remainder. This pass gives the program short routines of its own, under the names that its code calls.
//
// They are local, so all other code keeps the library's. None writes memory: firmware may count on the width of the
// accesses that its `memcpy` makes.
#include "passes/registry.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SourceMgr.h>

using namespace llvm;

namespace irgym {
namespace {

// In these texts `$T` is the type, and `@self` the routine.

// It takes one turn for each bit of the quotient, and ends even if the divisor is 0.
constexpr StringLiteral DivideUnsigned = R"(
define { $T, $T } @self($T %n, $T %d) {
start:
  br label %align
align:
  %aligned = phi $T [ %d, %start ], [ %doubled, %double ]
  %bits = phi i32 [ 1, %start ], [ %more, %double ]
  %hasRoom = icmp sgt $T %aligned, 0
  br i1 %hasRoom, label %compare, label %turn
compare:
  %isBelow = icmp ult $T %aligned, %n
  br i1 %isBelow, label %double, label %turn
double:
  %doubled = add $T %aligned, %aligned
  %more = add i32 %bits, 1
  br label %align
turn:
  %rest = phi $T [ %n, %align ], [ %n, %compare ], [ %restNext, %next ]
  %part = phi $T [ %aligned, %align ], [ %aligned, %compare ], [ %halved, %next ]
  %left = phi i32 [ %bits, %align ], [ %bits, %compare ], [ %fewer, %next ]
  %quotient = phi $T [ 0, %align ], [ 0, %compare ], [ %quotientNext, %next ]
  %shifted = add $T %quotient, %quotient
  %fits = icmp uge $T %rest, %part
  br i1 %fits, label %subtract, label %next
subtract:
  %less = sub $T %rest, %part
  %raised = or disjoint $T %shifted, 1
  br label %next
next:
  %restNext = phi $T [ %rest, %turn ], [ %less, %subtract ]
  %quotientNext = phi $T [ %shifted, %turn ], [ %raised, %subtract ]
  %halved = lshr $T %part, 1
  %fewer = add i32 %left, -1
  %isDone = icmp eq i32 %fewer, 0
  br i1 %isDone, label %end, label %turn
end:
  %half = insertvalue { $T, $T } poison, $T %quotientNext, 0
  %both = insertvalue { $T, $T } %half, $T %restNext, 1
  ret { $T, $T } %both
})";

// `@other` is the unsigned one.
constexpr StringLiteral DivideSigned = R"(
declare { $T, $T } @other($T, $T)
define { $T, $T } @self($T %n, $T %d) {
  %nSign = ashr $T %n, $TOP
  %dSign = ashr $T %d, $TOP
  %nFlipped = xor $T %n, %nSign
  %dFlipped = xor $T %d, %dSign
  %nSize = sub $T %nFlipped, %nSign
  %dSize = sub $T %dFlipped, %dSign
  %sign = xor $T %nSign, %dSign
  %sizes = call { $T, $T } @other($T %nSize, $T %dSize)
  %qSize = extractvalue { $T, $T } %sizes, 0
  %rSize = extractvalue { $T, $T } %sizes, 1
  %qFlipped = xor $T %qSize, %sign
  %rFlipped = xor $T %rSize, %nSign
  %quotient = sub $T %qFlipped, %sign
  %rest = sub $T %rFlipped, %nSign
  %half = insertvalue { $T, $T } poison, $T %quotient, 0
  %both = insertvalue { $T, $T } %half, $T %rest, 1
  ret { $T, $T } %both
})";

constexpr StringLiteral Quotient = R"(
declare { $T, $T } @other($T, $T)
define $T @self($T %n, $T %d) {
  %both = call { $T, $T } @other($T %n, $T %d)
  %one = extractvalue { $T, $T } %both, 0
  ret $T %one
})";

constexpr StringLiteral Remainder = R"(
declare { $T, $T } @other($T, $T)
define $T @self($T %n, $T %d) {
  %both = call { $T, $T } @other($T %n, $T %d)
  %one = extractvalue { $T, $T } %both, 1
  ret $T %one
})";

// `@other` adds. Without a floating-point unit for the type, its values are passed as integers are.
constexpr StringLiteral Subtract = R"(
declare $T @other($T, $T)
define $T @self($T %a, $T %b) {
  %sign = shl $T 1, $TOP
  %negated = xor $T %b, %sign
  %sum = tail call $T @other($T %a, $T %negated)
  ret $T %sum
})";

constexpr StringLiteral FindByte = R"(
define ptr @self(ptr %bytes, i32 %wanted, i32 %size) {
start:
  %byte = and i32 %wanted, 255
  br label %turn
turn:
  %place = phi ptr [ %bytes, %start ], [ %after, %look ]
  %left = phi i32 [ %size, %start ], [ %fewer, %look ]
  %isDone = icmp eq i32 %left, 0
  br i1 %isDone, label %end, label %look
look:
  %narrow = load i8, ptr %place
  %seen = zext i8 %narrow to i32
  %after = getelementptr i8, ptr %place, i32 1
  %fewer = add i32 %left, -1
  %isFound = icmp eq i32 %seen, %byte
  br i1 %isFound, label %end, label %turn
end:
  %found = phi ptr [ null, %turn ], [ %place, %look ]
  ret ptr %found
})";

constexpr StringLiteral FindCharacter = R"(
define ptr @self(ptr %text, i32 %wanted) {
start:
  %byte = and i32 %wanted, 255
  br label %turn
turn:
  %place = phi ptr [ %text, %start ], [ %after, %next ]
  %narrow = load i8, ptr %place
  %seen = zext i8 %narrow to i32
  %isFound = icmp eq i32 %seen, %byte
  br i1 %isFound, label %end, label %next
next:
  %after = getelementptr i8, ptr %place, i32 1
  %isDone = icmp eq i32 %seen, 0
  br i1 %isDone, label %end, label %turn
end:
  %found = phi ptr [ %place, %turn ], [ null, %next ]
  ret ptr %found
})";

constexpr StringLiteral Length = R"(
define i32 @self(ptr %text) {
start:
  br label %turn
turn:
  %before = phi i32 [ -1, %start ], [ %index, %turn ]
  %index = add i32 %before, 1
  %place = getelementptr i8, ptr %text, i32 %index
  %seen = load i8, ptr %place
  %isDone = icmp eq i8 %seen, 0
  br i1 %isDone, label %end, label %turn
end:
  ret i32 %index
})";

// `$SIZE` is the parameter `%size`, or nothing. `$DONE` tests for that size, and `$END` is the value that ends both.
constexpr StringLiteral Compare = R"(
define i32 @self(ptr %a, ptr %b $SIZE) {
start:
  br label %turn
turn:
  %index = phi i32 [ 0, %start ], [ %further, %next ]
  %isDone = $DONE
  br i1 %isDone, label %end, label %look
look:
  %inA = getelementptr i8, ptr %a, i32 %index
  %inB = getelementptr i8, ptr %b, i32 %index
  %narrowA = load i8, ptr %inA
  %narrowB = load i8, ptr %inB
  %seenA = zext i8 %narrowA to i32
  %seenB = zext i8 %narrowB to i32
  %difference = sub i32 %seenA, %seenB
  %differs = icmp ne i32 %difference, 0
  br i1 %differs, label %end, label %next
next:
  %further = add i32 %index, 1
  %hasEnded = icmp eq i32 %seenA, $END
  br i1 %hasEnded, label %end, label %turn
end:
  %order = phi i32 [ 0, %turn ], [ %difference, %look ], [ 0, %next ]
  ret i32 %order
})";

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
        // The back end shifts for these.
        const auto *divisor = instruction.isIntDivRem() ? dyn_cast<ConstantInt>(instruction.getOperand(1)) : nullptr;
        if (instruction.isBinaryOp() && !(divisor && divisor->getValue().isPowerOf2() && isUnsigned(instruction)))
          used.insert({instruction.getOpcode(), PowerOf2Ceil(instruction.getType()->getScalarSizeInBits())});
      }
  }

  void addForArm() {
    const StringRef features = model.getFnAttribute("target-features").getValueAsString();
    const bool isThumb1 = is_contained({Triple::ARMSubArch_v6m, Triple::ARMSubArch_v8m_baseline},
                                       module.getTargetTriple().getSubArch());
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
    const TargetLibraryInfoImpl library(module.getTargetTriple());
    for (const auto &[name, text] : all) {
      // Other objects may compare its address with theirs.
      const Function *declared = module.getFunction(name);
      if (LibFunc known = NotLibFunc; declared && !declared->use_empty() && !declared->hasAddressTaken() &&
                                      library.getLibFunc(*declared, known) && isOpen({name}))
        add(name, text, 32);
    }
  }

private:
  static bool isUnsigned(const Instruction &instruction) {
    return instruction.getOpcode() == Instruction::UDiv || instruction.getOpcode() == Instruction::URem;
  }

  // Whether these are the toolchain's own, and the image has them for this module alone.
  bool isOpen(ArrayRef<StringRef> names) const {
    return all_of(names, [&](StringRef name) {
      const GlobalValue *value = module.getNamedValue(name);
      return !claimed.contains(name) && (!value || (isa<Function>(value) && value->isDeclaration() &&
                                                    !value->hasExternalWeakLinkage()));
    });
  }

  bool uses(std::initializer_list<unsigned> opcodes, unsigned bits) const {
    // Narrower integers are divided as words.
    return any_of(opcodes, [&](unsigned opcode) {
      return used.contains({opcode, bits}) || (bits == 32 && (used.contains({opcode, 16}) || used.contains({opcode, 8})));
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
  StringSet<> claimed;
  // Opcodes, each with its width.
  DenseSet<std::pair<unsigned, uint64_t>> used;
};

// Only a module that is made for one link lists the symbols which others in that link define, use or place.
void addRoutines(Module &module, const Plan &plan) {
  const NamedMDNode *claims = module.getNamedMetadata("irgym.claimed");
  const Triple &triple = module.getTargetTriple();
  auto isDefined = [](const Function &function) { return !function.isDeclaration(); };
  const auto model = find_if(module, isDefined);
  if (!claims || claims->getNumOperands() != 1 || model == module.end() || !triple.isLittleEndian() ||
      !(triple.isThumb() || triple.isRISCV32()) || triple.getOS() != Triple::UnknownOS)
    return;
  auto agrees = [&](const Function &function) {
    return plan.has(&function, "routines", "short") &&
           function.getFnAttribute("target-features") == model->getFnAttribute("target-features");
  };
  if (!all_of(make_filter_range(module, isDefined), agrees))
    return;
  Routines routines(module, *model, *claims->getOperand(0));
  if (triple.isThumb())
    routines.addForArm();
  else
    routines.addForRiscv();
  routines.addForStrings();
}

const Registration registration(IrEdit{"routines", IrEdit::BeforeLowering, addRoutines});

} // namespace
} // namespace irgym
