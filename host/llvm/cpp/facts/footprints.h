// What each function costs, to steer the search by. The cost itself always comes from a plugin.
#pragma once

#include <llvm/Support/Error.h>

#include <map>
#include <string>
#include <vector>

namespace llvm {
class Function;
class Module;
class Pass;
} // namespace llvm

namespace irgym {

// What a function puts into the object outside its own symbol.
struct Footprint {
  uint64_t tableBytes = 0;
  // What the linker will take off its calls.
  uint64_t relaxedBytes = 0;
  // Of its own literals that lie in another function, less those of others that lie in it.
  int64_t bytesElsewhere = 0;
  std::vector<std::string> outlinedCalls;
  // Of the function's machine code before outlining.
  uint64_t hash = 0;
  // As `steps.h` describes them.
  std::vector<uint32_t> steps;
};
using Footprints = std::map<std::string, Footprint>;

void noteBytesElsewhere(llvm::Function &function, int bytes);
// Lookup tables that the optimiser made of a function's switches.
void recordSwitchTables(const llvm::Module &module, Footprints &footprints);
// The first must come before the outliner, and the second after all that changes code.
llvm::Pass *createHashRecorder(Footprints &footprints);
// With `isLinked`, the prices are those of an image, not of the object.
llvm::Pass *createFootprintRecorder(Footprints &footprints, bool isLinked);

// The bytes that each function answers for: code, unwind entry, tables, and its share of outlined code.
llvm::Expected<std::map<std::string, double>> price(llvm::StringRef object, const Footprints &footprints);

} // namespace irgym
