#include "pipeline/plan.h"
#include "facts/restraints.h"

#include <llvm/IR/Module.h>
#include <llvm/Support/CommandLine.h>

using namespace llvm;

namespace irgym {

static Choice parse(StringRef choice) {
  auto [kind, text] = choice.split(':');
  return {kind, text};
}

Plan::Plan(StringRef words, const Module &code) {
  std::vector<std::pair<StringRef, Choice>> own;
  while (!words.empty()) {
    StringRef function, choice;
    std::tie(function, words) = words.split('\0');
    std::tie(choice, words) = words.split('\0');
    if (function.empty())
      module.push_back(parse(choice));
    else
      own.emplace_back(function, parse(choice));
  }
  for (auto [function, choice] : own) {
    auto &list = functions.try_emplace(function, module).first->second;
    if (choice.kind != "not") {
      list.push_back(choice);
      continue;
    }
    Choice cancelled = parse(choice.text);
    erase_if(list, [&](Choice held) { return held.kind == cancelled.kind && held.text == cancelled.text; });
  }
  if (isEmpty())
    return;
  HiddenUses uses(code);
  for (const Function &function : code)
    if (!function.isDeclaration() && !whySpecial(function, uses).empty())
      functions[function.getName()].clear();
}

const std::vector<Choice> &Plan::choices(const Function *function) const {
  if (function)
    if (auto found = functions.find(function->getName()); found != functions.end())
      return found->second;
  return module;
}

SmallVector<StringRef> Plan::texts(const Function *function, StringRef kind) const {
  SmallVector<StringRef> texts;
  for (Choice choice : choices(function))
    if (choice.kind == kind)
      texts.push_back(choice.text);
  return texts;
}

bool Plan::has(const Function *function, StringRef kind, StringRef text) const {
  return any_of(choices(function), [&](Choice choice) { return choice.kind == kind && choice.text == text; });
}

std::optional<unsigned> Plan::number(const Function &function, StringRef kind) const {
  auto found = texts(&function, kind);
  unsigned number;
  if (found.empty() || found.back().getAsInteger(10, number))
    return std::nullopt;
  return number;
}

bool Plan::hasAnywhere(StringRef kind, StringRef text) const { return is_contained(textsAnywhere(kind), text); }

std::vector<StringRef> Plan::textsAnywhere(StringRef kind) const {
  std::vector<StringRef> texts;
  auto add = [&](const std::vector<Choice> &list) {
    for (Choice choice : list)
      if (choice.kind == kind && !is_contained(texts, choice.text))
        texts.push_back(choice.text);
  };
  add(module);
  for (const auto &function : functions)
    add(function.second);
  return texts;
}

SmallVector<StringRef> Plan::textsEverywhere(StringRef kind) const {
  SmallVector<StringRef> shared = texts(nullptr, kind);
  for (const auto &function : functions)
    erase_if(shared, [&](StringRef text) {
      return none_of(function.second, [&](Choice choice) { return choice.kind == kind && choice.text == text; });
    });
  return shared;
}

OptionSwitch::~OptionSwitch() { restore(); }

Error OptionSwitch::check() {
  for (StringRef assignment : plan.textsAnywhere(kind)) {
    bool accepted = set(assignment);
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
  for (StringRef assignment : wanted)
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
