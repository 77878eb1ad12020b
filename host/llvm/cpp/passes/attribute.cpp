// Sets the function attributes that the back end decides by.
#include "passes/registry.h"

#include <llvm/IR/Module.h>

using namespace llvm;

namespace irgym {
namespace {

void setAttribute(Function &function, StringRef text) {
  const auto [name, value] = text.split('=');
  // Clang gives both at -Oz.
  if (name == "optsize")
    function.removeFnAttr(Attribute::MinSize);
  else if (const Attribute::AttrKind kind = Attribute::getAttrKindFromName(name); kind != Attribute::None)
    function.addFnAttr(kind);
  else
    function.addFnAttr(name, value);
}

void setAttributes(Module &module, const Plan &plan) {
  for (Function &function : module)
    if (!function.isDeclaration())
      for (const StringRef text : plan.texts(&function, "attribute"))
        setAttribute(function, text);
}

const Registration registration(IrEdit{"attribute", IrEdit::BeforeLowering, setAttributes});

} // namespace
} // namespace irgym
