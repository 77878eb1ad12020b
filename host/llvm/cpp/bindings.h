// Everything that Rust calls in the shims. bindgen reads this file as C, and the definitions include it as C++.
//
// Unless a comment says otherwise, a pointer must be live, and nothing is kept after the call.
#pragma once
// NOLINTBEGIN(performance-enum-size): C17 cannot give an enum a type.
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/IR/Module.h>

#include <vector>

namespace llvm {
class TargetMachine;
}
using llvm::Instruction;
using llvm::TargetMachine;
#else
typedef struct LLVMOpaqueContext *LLVMContextRef;
typedef struct LLVMOpaqueModule *LLVMModuleRef;
typedef struct Instruction Instruction;
typedef struct TargetMachine TargetMachine;
#endif

// Bytes that Rust lends for one call.
typedef struct RawSlice {
  const char *data;
  size_t size;

#ifdef __cplusplus
  llvm::StringRef text() const { return {data, size}; }

  // What NULs part.
  llvm::SmallVector<llvm::StringRef> names() const {
    llvm::SmallVector<llvm::StringRef> names;
    text().split(names, '\0', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
    return names;
  }
#endif
} RawSlice;

// Hands bytes to Rust, which copies them.
typedef struct RawSink {
  void *context;
  void (*receive)(void *context, const char *data, size_t size);

#ifdef __cplusplus
  void operator()(llvm::StringRef bytes) const { receive(context, bytes.data(), bytes.size()); }

  template <typename T> void operator()(const std::vector<T> &column) const { send(column.data(), column.size()); }

  template <typename T> void operator()(const llvm::SmallVector<T, 0> &column) const {
    send(column.data(), column.size());
  }

  template <typename T> void send(const T *rows, size_t count) const {
    receive(context, reinterpret_cast<const char *>(rows), count * sizeof(T));
  }
#endif
} RawSink;

// In Rust these two have the lifetime of what they borrow. A struct can have none, so its fields are the raw types.
typedef RawSlice Slice;
typedef RawSink Sink;

#ifdef __cplusplus
extern "C" {
#endif

// ir/module.cpp

void irgym_initialize(void);
void irgym_target_names(Sink names);
void irgym_host_triple(Sink triple);
bool irgym_same_target(Slice first, Slice second);
void irgym_collect_diagnostics(LLVMContextRef context);
void irgym_take_diagnostics(LLVMContextRef context, bool errors, Sink texts);
void irgym_bitcode_producer(Slice bytes, Sink producer);
LLVMModuleRef irgym_parse_bitcode(LLVMContextRef context, Slice name, Slice bytes, Sink error);
LLVMModuleRef irgym_parse_text(LLVMContextRef context, Slice name, Slice bytes, Sink error);
void irgym_write_bitcode(LLVMModuleRef module, Sink bytes);
size_t irgym_count_optnone(LLVMModuleRef module);
bool irgym_has_assembly(LLVMModuleRef module);

// ir/linking.cpp

typedef struct Linking Linking;
typedef struct Joiner Joiner;

Linking *irgym_linking(void);
void irgym_dispose_linking(Linking *linking);
// It must be disposed of before `whole`.
Joiner *irgym_joiner(LLVMModuleRef whole);
void irgym_dispose_joiner(Joiner *joiner);
// `source` is in the context of the joiner's module, which gets any error. It destroys `source`.
void irgym_link(Linking *linking, Joiner *joiner, LLVMModuleRef source);
// Whether `whole` lacks a definition that it needs and was offered. The same `linking` keeps that one next time.
bool irgym_lost_definitions(Linking *linking, LLVMModuleRef whole);

// ir/fingerprint.cpp

uint64_t irgym_fingerprint(LLVMModuleRef module);

// ir/level.cpp

bool irgym_set_level(LLVMModuleRef module, bool forSize);

// ir/residue.cpp

typedef struct Residue Residue;

uint64_t irgym_residue_mark(LLVMModuleRef module);
Residue *irgym_residue(LLVMModuleRef module, Sink bitcode);
void irgym_dispose_residue(Residue *residue);
void irgym_restore_residue(LLVMModuleRef module, const Residue *residue);

// ir/lifeline.cpp

void irgym_report_crashes(Slice mark);
void irgym_set_activity(Slice what);
uint64_t irgym_passes_started(void);
void irgym_report_death(void);
__attribute__((noreturn)) void irgym_exit(int status);

// facts/tables*.cpp

// A module's instructions in order, as `irgym_outline` found them.
//
// Walking LLVM's linked lists waits for memory at each step. With this, other columns skip ahead or prefetch.
typedef struct Listing {
  LLVMModuleRef module;
  const Instruction *const *instructions;
  const uint8_t *opcodes;
  size_t size;
} Listing;

typedef struct ValueSinks {
  RawSink kinds, types, globals, operands, immediate_counts, immediates, integers, signed_integers, unsigned_integers,
      type_kinds, type_bits;
} ValueSinks;

typedef struct ShapeSinks {
  RawSink operand_counts, constant_counts, type_kinds, integer_users, integer_bits, unsigned_integers;
} ShapeSinks;

void irgym_opcode_names(Sink names);
void irgym_predicate_names(Sink names);
void irgym_value_kind_names(Sink names, Sink are_constant);
void irgym_type_kind_names(Sink names);
void irgym_outline(LLVMModuleRef module, Sink addresses, Sink opcodes, Sink instructions, Sink blocks);
void irgym_successors(LLVMModuleRef module, Sink counts, Sink blocks);
void irgym_calls(const Listing *listing, Sink instructions, Sink callees);
void irgym_values(const Listing *listing, const ValueSinks *sinks);
void irgym_shapes(const Listing *listing, const ShapeSinks *sinks);
void irgym_marker_counts(const Listing *listing, Sink counts);
void irgym_line_texts(LLVMModuleRef module, Sink instructions, Sink globals);
void irgym_function_names(LLVMModuleRef module, Sink names);
void irgym_argument_counts(LLVMModuleRef module, Sink counts);
void irgym_predicates(const Listing *listing, Sink predicates);
void irgym_value_texts(const Listing *listing, Sink texts);
void irgym_type_texts(const Listing *listing, Sink texts);
void irgym_allocas(const Listing *listing, Sink instructions, Sink bytes);
void irgym_data_layout(LLVMModuleRef module, Sink text);

// facts/analyses.cpp and labels.cpp. An analysis may leave constants behind, so the module should be a copy.

typedef struct FlowSinks {
  RawSink dominators, post_dominators, loops, loop_depths, frequencies, headers, parents;
} FlowSinks;

typedef struct TripSinks {
  RawSink exact, most;
} TripSinks;

typedef struct CostSinks {
  RawSink throughputs, latencies, sizes;
} CostSinks;

typedef struct LabelSinks {
  RawSink sections, use_counts, address_taken, owners, names, values;
} LabelSinks;

typedef struct LocationSinks {
  RawSink files, file_names, lines, columns;
} LocationSinks;

// `machine` may be null.
void irgym_flow(TargetMachine *machine, LLVMModuleRef module, const FlowSinks *sinks);
void irgym_trips(TargetMachine *machine, LLVMModuleRef module, const TripSinks *sinks);
void irgym_costs(TargetMachine *machine, LLVMModuleRef module, const CostSinks *sinks);
void irgym_labels(LLVMModuleRef module, const LabelSinks *sinks);
void irgym_locations(LLVMModuleRef module, const LocationSinks *sinks);

// facts/remarks.cpp

typedef struct RemarkSinks {
  RawSink kinds, passes, names, functions, messages, files, lines, columns, argument_counts, keys, values;
} RemarkSinks;

// The sinks are kept until the next call, and get the remarks of this thread. Null wants none.
void irgym_listen_for_remarks(const RemarkSinks *sinks);

// facts/disassembler.cpp

typedef struct Disassembler Disassembler;

typedef struct Decoded {
  // `target` is where a branch goes, or what an Arm instruction loads from.
  uint64_t address, target;
  // The condition is Arm's, and 14 is "always".
  uint8_t size, condition;
  bool is_call, has_target, has_literal;
} Decoded;

// For the code of this ELF file. Null, with the reason in `error`, if it cannot be read.
Disassembler *irgym_disassembler(Slice file, bool is_thumb, Sink error);
void irgym_dispose_disassembler(Disassembler *disassembler);
// Each instruction gives a `Decoded` and two texts: itself, and the registers that it writes. Other bytes are skipped.
void irgym_disassemble(Disassembler *disassembler, Slice code, uint64_t address, Sink rows, Sink texts);

// facts/symbols.cpp

typedef enum SymbolKind { SYMBOL_VARIABLE, SYMBOL_FUNCTION, SYMBOL_ALIAS, SYMBOL_IFUNC, SYMBOL_KIND_COUNT } SymbolKind;

// After the first two, LLVM needs both ends defined in one module.
typedef enum ReferenceKind {
  REFERENCE_CALL,
  REFERENCE_ADDRESS,
  REFERENCE_ALIASEE,
  REFERENCE_RESOLVER,
  REFERENCE_BLOCK_ADDRESS,
  REFERENCE_COMDAT,
  REFERENCE_INTRINSIC,
  REFERENCE_KIND_COUNT
} ReferenceKind;

void irgym_linkage_names(Sink names);
void irgym_symbols(LLVMModuleRef module, Sink names, Sink symbols, Sink references);

// facts/findings.cpp, functions.cpp, identity.cpp, link.cpp and object.cpp

// Each finding is a construct and its reason, and for a function its name before those.
void irgym_findings(LLVMModuleRef module, Sink of_file, Sink of_functions);
// For each function with a body: its name, and then as numbers its size, whether it is local, how many functions it
// calls, and their indices.
void irgym_functions(LLVMModuleRef module, Sink names, Sink numbers);
// Writes all that decides what the module does, and returns LLVM's own hash. Neither has paths or debug information.
// String literals go apart, as they may hold the source's path.
uint64_t irgym_identity(LLVMModuleRef module, Sink code, Sink strings);
// Writes the object with these symbols made local. NULs part the names.
bool irgym_localise(Slice object, Slice names, Sink result, Sink error);
// Writes what a linked image does when it is loaded, without its symbols and debug information.
void irgym_describe_image(Slice image, Sink description);
// The names that an object offers to others and needs from them.
bool irgym_linkage(Slice object, Sink defined, Sink undefined, Sink error);

// facts/yardstick.cpp

// `tally` has 256 counters.
void irgym_walk(LLVMModuleRef module, uint32_t *tally);

// guards/global_symbols.cpp

// Each symbol gives two texts: its name, and its traits.
bool irgym_global_symbols(Slice object, Sink defined, Sink needed, Sink error);

// split/

typedef struct Gathering Gathering;

void irgym_cut(LLVMModuleRef module, const uint32_t *rows, const size_t *lengths, size_t count, Sink labels,
               Sink pieces);
Gathering *irgym_gathering_new(void);
void irgym_gathering_free(Gathering *gathering);
void irgym_gathering_add(Gathering *gathering, Slice name, LLVMModuleRef piece, Sink error);
void irgym_merge(Gathering *gathering, LLVMModuleRef whole, Sink error);

// pipeline/target_options.cpp, driver_defaults.cpp and recorded.cpp

// The texts are spelt as `clang -cc1` spells them, and empty means the default.
typedef struct Codegen {
  RawSlice triple, cpu, abi, float_abi, eabi, relocation_model, code_model, exception_model, debugger_tuning,
      debug_compression, binutils_version, split_dwarf_name, features;
  // One to a line.
  RawSlice include_folders;
  uint64_t large_data_threshold;
  uint32_t level, tls_size, loop_alignment;
  bool single_threaded, tls_descriptors, emulated_tls, fuse_freely, no_infinities, no_nans, no_signed_zeros,
      function_sections, data_sections, no_unique_section_names, separate_named_sections, no_init_array,
      no_zeros_in_bss, address_significance, stack_size_section, stack_usage, incremental_linker, no_executable_stack,
      relax_all, no_relaxed_relocations, temporary_labels, compact_relocations, strict_dwarf, dwarf64, sframe,
      force_dwarf_frame, no_dwarf_directory, call_site_info;
} Codegen;

TargetMachine *irgym_clang_machine(const Codegen *codegen, Sink error);
void irgym_driver_defaults(Slice triple, LLVMModuleRef module, Sink words);
void irgym_recorded_flags(LLVMModuleRef module, Sink words);

// pipeline/machine.cpp

TargetMachine *irgym_opt_machine(Slice triple, Sink error);
void irgym_dispose_machine(TargetMachine *machine);
void irgym_retarget(TargetMachine *machine, LLVMModuleRef module);

// pipeline/optimiser.cpp, optimise.cpp, printing.cpp and triggers.cpp

// After any but the first, the call's `error` has the reason.
typedef enum Outcome { OUTCOME_DONE, OUTCOME_FAILED, OUTCOME_REFUSED } Outcome;

typedef struct Optimiser Optimiser;

typedef struct Tuning {
  bool unroll_loops, vectorize_loops, vectorize_slp, track_assignments;
} Tuning;

// A text, or clang's pipeline at a level. An action is a text that is spared the functions in which it has no work.
typedef enum Passes {
  PASSES_TEXT,
  PASSES_ACTION,
  PASSES_O0,
  PASSES_O1,
  PASSES_O2,
  PASSES_O3,
  PASSES_OS,
  PASSES_OZ
} Passes;

// Without `tuning` the pipelines are `opt`'s. `machine` may be null, and otherwise must outlive the result.
Optimiser *irgym_optimiser(TargetMachine *machine, const Tuning *tuning);
void irgym_dispose_optimiser(Optimiser *optimiser);
// The result is the error if the text is invalid.
bool irgym_as_module_passes(Optimiser *optimiser, Slice text, Sink result);
// It prints nothing if the text is invalid.
void irgym_print_passes(Optimiser *optimiser, Passes passes, Slice text, Sink printed);
// `pipeline/plan.h` gives the form of a plan. With one, the passes must be a text. `changed` is what they claim.
Outcome irgym_optimise(Optimiser *optimiser, LLVMModuleRef module, Passes passes, Slice text, Slice plan, bool *changed,
                       Sink error);
// Runs the passes that the plan adds after clang's pipeline. They see the back end's options.
Outcome irgym_run_late_passes(TargetMachine *machine, LLVMModuleRef module, Slice plan, Sink error);
// Runs function passes on the functions that have these names, which NULs part.
Outcome irgym_optimise_only(Optimiser *optimiser, LLVMModuleRef module, Slice names, Slice text, bool *changed,
                            Sink error);
// What `opt --print-passes` prints.
void irgym_pass_names(Sink text);
// Sends what passes print to this descriptor in place of standard error, which is 2.
void irgym_print_to(int descriptor);
bool irgym_lacks_trigger(LLVMModuleRef module, Slice text);

// pipeline/advisor.cpp and call_site.cpp

typedef struct CallSite CallSite;

// It and its site are live until it is answered.
typedef struct Question {
  const CallSite *site;
  RawSlice caller, callee;
  // Two questions with the same are about the same module.
  uint64_t version;
  bool stock;
} Question;

typedef struct Consultant {
  void *context;
  bool (*decide)(void *context, const Question *question);
} Consultant;

typedef struct SiteRows {
  uint32_t caller, callee, block, instruction;
} SiteRows;

// A copy is kept until the next call, and decides for this thread's inliners. Null leaves them to LLVM.
void irgym_consult(const Consultant *consultant);
void irgym_feature_names(Sink names);
void irgym_site_features(const CallSite *site, Sink features);
SiteRows irgym_site_rows(const CallSite *site);
void irgym_site_bitcode(const CallSite *site, Sink bytes);

// pipeline/hazards.cpp

bool irgym_knows_hazard(Slice text);
bool irgym_has_hazard(LLVMModuleRef module, Slice text);
// The passes without which the module cannot be lowered, or its object linked.
void irgym_outstanding_passes(LLVMModuleRef module, Sink texts);

// pipeline/user_options.cpp

// NULs part the words. Some may have been set after a failure too.
Outcome irgym_set_options(Slice words, bool skips_unknown, Sink error);
void irgym_reset_options(void);

// pipeline/lower.cpp

typedef struct Lowering {
  RawSlice plan;
  // The functions to keep from the outliner, each name ended by a NUL.
  RawSlice special;
  // Whether the code is other than clang's own, and whether the costly checks run too.
  bool is_tuned, is_scrutinised;
  bool wants_prices;
  // Whether the module is from `irgym_parse_part`. No pass that joins functions runs then.
  bool is_part;

  RawSink object, stack_usage, split_dwarf;
  // A name and a `Price` for each function.
  RawSink priced, prices;
  // For a part, the words of each of those functions that `facts/steps.h` describes.
  RawSink steps;
  // The plan's choices whose anchor the target's pipeline lacks.
  RawSink unplaced;
  // LLVM's options that the user's flags set, one to a line.
  RawSlice given_options;
  // Otherwise any split debug information stays in the object.
  bool wants_split_dwarf;
  // A name and 64 bits for each function: what `-fstack-usage` gives.
  bool wants_frames;
  RawSink framed, frames;
} Lowering;

typedef struct Price {
  uint32_t sixteenths, hash;
} Price;

// Code generation rewrites the IR, so the module is of no further use.
Outcome irgym_lower(TargetMachine *machine, LLVMModuleRef module, const Lowering *job, Sink error);

// pipeline/parts.cpp

typedef struct Body {
  uint64_t hash;
  uint32_t instructions;
  bool has_branch, has_loop, has_switch;
} Body;

// Carries out the plan's edits of the whole module, and lists a name and a `Body` for each function.
void irgym_ready_for_parts(TargetMachine *machine, LLVMModuleRef module, Slice plan, Sink names, Sink bodies);
// Reads the bitcode of such a module, with the bodies of these functions alone. NULs part the names.
LLVMModuleRef irgym_parse_part(LLVMContextRef context, Slice names, Slice bytes, Sink error);

// pipeline/whole.cpp

typedef struct Hidden Hidden;

// The symbols that stay whatever is exported, since something that no optimiser sees may use them.
void irgym_needed_symbols(LLVMModuleRef module, Sink names);
// Hides what neither is exported nor needed. NULs part the names, and with no exports every symbol stays.
Hidden *irgym_hide_symbols(LLVMModuleRef module, Slice exports, Slice wrapped);
// Follows the optimiser, and frees `hidden`. A stand-in is an empty definition of a symbol that was hidden.
void irgym_finish_whole(LLVMModuleRef module, Hidden *hidden, bool with_stand_ins);

// pipeline/sketch.cpp

// Strips the debug information. `features` are added to each function's.
void irgym_sketch(LLVMModuleRef module, bool ignores_math_errno, Slice features);

// passes/registry.cpp

// The kinds of choice that irgym's own passes carry out.
void irgym_own_kinds(Sink kinds);

#ifdef __cplusplus
}
#endif
// NOLINTEND(performance-enum-size)
