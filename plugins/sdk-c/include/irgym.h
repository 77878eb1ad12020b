// Write an irgym plugin in C: define a function for each space, and list them in IRGYM_EXPORT.
//
// What irgym hands to a plugin lasts until the measuring function returns, and must not be freed.
// To keep something for later calls, copy it into memory from malloc.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Every function of the WIT world, such as irgym_ir_blocks_instruction_counts.
#include "observer.h"

typedef observer_list_u8_t irgym_bytes;
typedef observer_list_u32_t irgym_column;

// Something that the user may set, as text.
typedef struct {
  const char *name, *default_value, *description;
} irgym_setting;

typedef struct {
  const char *name, *description;

  // Set exactly one of these. It decides the kind of value.
  int64_t (*cost)(void);
  int64_t (*integer)(void);
  double (*real)(void);
  const char *(*text)(void);
  // These two fill a zeroed array, of `length` elements or of one for each label.
  void (*integers)(int64_t *values);
  void (*reals)(double *values);

  size_t length;
  // Names for an array's elements: IRGYM_LABELS("a", "b").
  const char *const *labels;
  // Inclusive bounds on every number: IRGYM_BOUND(0).
  const double *low, *high;
  // If positive, makes a `real` space a cost. It is the smallest divisor that a reward may use.
  double cost_floor;
  // One module may give different values, so the host never reuses one.
  bool not_deterministic;
  // IRGYM_SETTINGS({"name", "default", "description"}, ...).
  const irgym_setting *settings;
  // The other spaces that it reads with irgym_number, with commas between them.
  const char *reads;
} irgym_space;

typedef struct {
  const char *name, *version, *description;
  const irgym_space *spaces;
} irgym_manifest;

#define IRGYM_LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define IRGYM_BOUND(number) (&(const double){number})
#define IRGYM_SETTINGS(...) ((const irgym_setting[]){__VA_ARGS__, {0}})

// Declares the plugin. An irgym_space initialiser follows for each of its spaces.
#define IRGYM_EXPORT(name, version, description, ...) \
  const irgym_manifest irgym_plugin = {name, version, description, (const irgym_space[]){__VA_ARGS__, {0}}}

// The number of instructions with an opcode as IR text spells it, such as "load".
int64_t irgym_count(const char *opcode);
// The number of instructions in each basic block.
irgym_column irgym_block_sizes(void);
// The number of basic blocks in each function: 0 for a declaration.
irgym_column irgym_function_sizes(void);
// How many loops hold each basic block. observer.h has the other analyses, such as irgym_analysis_flow_dominators.
irgym_column irgym_loop_depths(void);
// How often each basic block runs for one call of its function.
observer_list_f64_t irgym_frequencies(void);
// The value of another space that is one number. If it cannot be had, this fails the measurement and returns 0.
double irgym_number(const char *space);

// The user's value for a declared setting, or else its default.
const char *irgym_option(const char *name);
// Zeroed memory that lasts until the measuring function returns.
void *irgym_scratch(size_t size);

// Makes this measurement an error, whatever the function goes on to return. The first failure is the one reported.
__attribute__((format(printf, 1, 2))) void irgym_fail(const char *format, ...);
bool irgym_failed(void);

// If one of these cannot be had, it fails the measurement with the reason and returns no bytes.
// The module lowered as `clang -Oz` lowers it.
irgym_bytes irgym_object(void);
// What the user's build command makes of the module.
irgym_bytes irgym_build(void);
// A file in the folder that the user granted with --allow-read.
irgym_bytes irgym_read(const char *path);
