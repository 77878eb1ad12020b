#include "pipeline/option_switch.h"

#include <llvm/Support/CommandLine.h>

using namespace llvm;

namespace irgym {

OptionSwitch::~OptionSwitch() { restore(); }

Error OptionSwitch::check() {
  for (const StringRef assignment : plan.textsAnywhere(kind)) {
    const bool accepted = set(assignment);
    restore();
    if (!accepted)
      return createStringError("this LLVM has no option " + assignment);
  }
  return Error::success();
}

void OptionSwitch::hold(SmallVector<StringRef> wanted) {
  if (wanted == current)
    return;
  restore();
  for (const StringRef assignment : wanted)
    set(assignment);
  current = std::move(wanted);
}

bool OptionSwitch::set(StringRef assignment) {
  auto [name, value] = assignment.ltrim('-').split('=');
  cl::Option *option = cl::getRegisteredOptions().lookup(name);
  if (!option)
    return false;
  if (is_contained(changed, option))
    option->reset();
  else if (option->getNumOccurrences() > 0)
    return true;
  else
    changed.push_back(option);
  return !option->addOccurrence(0, name, value);
}

void OptionSwitch::restore() {
  for (cl::Option *option : changed)
    option->reset();
  changed.clear();
  current.clear();
}

} // namespace irgym
