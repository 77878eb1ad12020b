// Compiles a module under a recipe's choices, each of which holds for the whole module or for one function.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Error.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace llvm {
class Function;
class Module;
class Pass;
class TargetMachine;
namespace cl {
class Option;
}
} // namespace llvm

namespace irgym {

// `kind:text`, as docs/tune.md lists them.
struct Choice {
  llvm::StringRef kind, text;
};

// Which choices hold where. It borrows the text that it is read from.
class Plan {
public:
  // `words` alternates a function's name (empty for the module) and a choice, each ended by a NUL.
  // The module's special functions get none of the choices.
  Plan(llvm::StringRef words, const llvm::Module &code);

  // The back end's plan is empty only where the object is to be clang's own.
  bool isEmpty() const { return module.empty() && functions.empty(); }

  // The texts of the choices of `kind` that hold for `function`, or for the module if that is null.
  llvm::SmallVector<llvm::StringRef> texts(const llvm::Function *function, llvm::StringRef kind) const;
  bool has(const llvm::Function *function, llvm::StringRef kind, llvm::StringRef text) const;
  // The number in the function's last choice of `kind`.
  std::optional<unsigned> number(const llvm::Function &function, llvm::StringRef kind) const;
  bool hasAnywhere(llvm::StringRef kind, llvm::StringRef text) const;
  std::vector<llvm::StringRef> textsAnywhere(llvm::StringRef kind) const;
  llvm::SmallVector<llvm::StringRef> textsEverywhere(llvm::StringRef kind) const;

private:
  const std::vector<Choice> &choices(const llvm::Function *function) const;

  std::vector<Choice> module;
  llvm::StringMap<std::vector<Choice>> functions;
};

// Keeps LLVM's process-wide options at the values that one function asks for, and puts them back when it dies.
// An option that the user's own flags set is left as it is.
class OptionSwitch {
public:
  OptionSwitch(const Plan &plan, llvm::StringRef kind) : plan(plan), kind(kind) {}
  OptionSwitch(const OptionSwitch &) = delete;
  ~OptionSwitch();

  // Fails on an option that this LLVM lacks, or a value that it refuses.
  llvm::Error check();
  void enter(const llvm::Function *function) { hold(plan.texts(function, kind)); }
  // Only the options that no function goes without.
  void enterShared() { hold(plan.textsEverywhere(kind)); }

private:
  void hold(llvm::SmallVector<llvm::StringRef> wanted);
  bool set(llvm::StringRef assignment);
  void restore();

  const Plan &plan;
  llvm::StringRef kind;
  llvm::SmallVector<llvm::StringRef> current;
  llvm::SmallVector<llvm::cl::Option *> changed;
};

// The middle end: the inlining choices, then `pipeline` with the plan's options, skips and added passes.
llvm::Error optimize(llvm::Module &module, llvm::TargetMachine &target, llvm::StringRef pipeline, const Plan &plan);

// The choices that edit optimised IR just before it is lowered.
llvm::Error prepare(llvm::Module &module, llvm::TargetMachine &target, const Plan &plan);

// What a function puts into the object outside its own symbol.
struct Footprint {
  uint64_t tableBytes = 0;
  std::vector<std::string> outlinedCalls;
  // Of the function's machine code before outlining.
  uint64_t hash = 0;
};
using Footprints = std::map<std::string, Footprint>;

// The back end. The module is spent afterwards.
llvm::Error lower(llvm::Module &module, llvm::TargetMachine &target, const Plan &plan,
                  llvm::SmallVectorImpl<char> &object, Footprints &footprints);

// The bytes that each function answers for: code, unwind entry, tables, and its share of outlined code.
llvm::Expected<std::map<std::string, double>> price(llvm::StringRef object, const Footprints &footprints);

// The names that an object offers to others and needs from them, sorted.
struct Linkage {
  std::vector<std::string> defined, undefined;
};
llvm::Expected<Linkage> linkage(llvm::StringRef object);

// Writes the object with these symbols made local.
llvm::Error localize(llvm::StringRef object, llvm::ArrayRef<llvm::StringRef> names, llvm::raw_ostream &result);

// Writes what a linked image does when it is loaded, without its symbols and debug information.
void describeImage(llvm::StringRef image, llvm::raw_ostream &description);

// Writes all that decides what the module does. String literals go apart, as they may hold the source's path.
void describeCode(const llvm::Module &module, llvm::raw_ostream &code, llvm::raw_ostream &strings);

// Trades allocated registers for ones with shorter encodings, in functions with a `registers` choice.
llvm::Pass *createRecolorPass(const Plan &plan);
// Orders blocks for size, in functions with a `layout` choice.
llvm::Pass *createLayoutPass(const Plan &plan);
// Adds base pointers for far fields, in functions with a `rebase` choice.
llvm::Pass *createRebasePass(const Plan &plan);
// Has the register allocator weigh all blocks alike, in functions with a `frequencies` choice.
llvm::Pass *createFrequencyPass(const Plan &plan);
// Loads x86's small constants with moves, in functions with `constants:move`.
llvm::Pass *createConstantPass(const Plan &plan);

} // namespace irgym
