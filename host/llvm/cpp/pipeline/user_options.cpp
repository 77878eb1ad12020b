// Sets the options that `-mllvm` gives, for as long as a program's passes run. They are process-wide.
#include "bindings.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>

using namespace llvm;

namespace {

std::vector<cl::Option *> changed;

// These change no IR, and some of them cannot be taken back.
bool onlyReports(StringRef name) {
  return name.starts_with("print-") || name.starts_with("pass-remarks") || name.starts_with("time-passes") ||
         is_contained({"stats", "stats-json", "debug", "debug-only", "debug-pass", "track-memory"}, name);
}

const char *whyRefused(StringRef name) {
  if (name == "h" || name.starts_with("help") || name == "version")
    return "it only prints a text and ends the process";
  if (name.starts_with("load"))
    return "it loads code";
  if (name.starts_with("opt-bisect") || name.starts_with("opt-disable") || name == "debug-counter")
    return "it belongs to one whole run of the compiler";
  return nullptr;
}

bool set(cl::Option &option, StringRef name, StringRef value) {
  if (!is_contained(changed, &option))
    changed.push_back(&option);
  SmallVector<StringRef> values{value};
  if (option.getMiscFlags() & cl::CommaSeparated)
    values = to_vector(split(value, ','));
  return none_of(values, [&](StringRef one) { return option.addOccurrence(0, name, one); });
}

} // namespace

extern "C" {

Outcome irgym_set_options(Slice text, bool skipsUnknown, Sink error) {
  const SmallVector<StringRef> words = text.names();
  for (const auto *word = words.begin(); word != words.end(); ++word) {
    auto fail = [&, given = *word](const Twine &why) {
      error(("`-mllvm " + given + "` cannot apply to actions: " + why).str());
      return OUTCOME_FAILED;
    };
    auto [name, value] = word->ltrim('-').split('=');
    if (const char *why = whyRefused(name))
      return fail(why);
    cl::Option *option = cl::getRegisteredOptions().lookup(name);
    if (!option && !skipsUnknown)
      return fail("LLVM has no such option");
    if (!option)
      continue;
    if (!word->contains('=') && option->getValueExpectedFlag() == cl::ValueRequired) {
      if (++word == words.end())
        return fail("it needs a value");
      value = *word;
    }
    if (!onlyReports(name) && !set(*option, name, value))
      return fail("LLVM refuses the value");
  }
  return OUTCOME_DONE;
}

void irgym_reset_options() {
  for (cl::Option *option : std::exchange(changed, {}))
    option->reset();
}
}
