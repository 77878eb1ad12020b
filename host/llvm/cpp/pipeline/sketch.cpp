// Changes a module whose object is only to be measured.
#include "bindings.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace {

// One of <math.h>'s, which writes nothing but `errno`.
bool isMathematical(const Function &function, const TargetLibraryInfoImpl &library) {
  LibFunc known = NotLibFunc;
  return function.isDeclaration() && library.getLibFunc(function, known) &&
         function.getReturnType()->isFloatingPointTy() &&
         none_of(function.args(), [](const Argument &argument) { return argument.getType()->isPointerTy(); });
}

} // namespace

extern "C" void irgym_sketch(LLVMModuleRef reference, bool ignoresMathErrno, Slice features) {
  Module &module = *unwrap(reference);
  StripDebugInfo(module);
  const TargetLibraryInfoImpl library(module.getTargetTriple());
  for (Function &function : module) {
    if (ignoresMathErrno && isMathematical(function, library))
      for (User *user : function.users())
        if (auto *call = dyn_cast<CallBase>(user); call && call->getCalledOperand() == &function)
          call->setDoesNotAccessMemory();
    if (const Attribute own = function.getFnAttribute("target-features"); own.isValid() && !features.text().empty())
      function.addFnAttr("target-features", (own.getValueAsString() + "," + features.text()).str());
  }
}
