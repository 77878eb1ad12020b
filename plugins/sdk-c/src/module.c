// Short ways to ask the host for the commonest facts.
#include <string.h>

#include "runtime.h"

static observer_list_string_t opcode_names;
static uint32_t counts[256];

void irgym_forget_module(void) { opcode_names.len = 0; }

int64_t irgym_count(const char *opcode) {
  if (!opcode_names.len) {
    observer_list_u8_t opcodes;
    irgym_ir_instructions_opcode_names(&opcode_names);
    irgym_ir_instructions_opcodes(&opcodes);
    memset(counts, 0, sizeof counts);
    for (size_t row = 0; row < opcodes.len; row++) counts[opcodes.ptr[row]]++;
  }
  for (size_t number = 0; number < opcode_names.len; number++)
    if (irgym_equal(opcode_names.ptr[number], opcode)) return counts[number];
  return 0;
}

irgym_column irgym_block_sizes(void) {
  irgym_column column;
  irgym_ir_blocks_instruction_counts(&column);
  return column;
}

irgym_column irgym_function_sizes(void) {
  irgym_column column;
  irgym_ir_functions_block_counts(&column);
  return column;
}

irgym_column irgym_loop_depths(void) {
  irgym_column column;
  irgym_analysis_flow_loop_depths(&column);
  return column;
}

observer_list_f64_t irgym_frequencies(void) {
  observer_list_f64_t column;
  irgym_analysis_flow_frequencies(&column);
  return column;
}

double irgym_number(const char *space) {
  irgym_core_types_value_t value;
  irgym_core_types_error_t error;
  observer_string_t name = irgym_string(space);
  if (!irgym_spaces_others_read(&name, &value, &error)) irgym_fail_with(error);
  else if (value.tag == IRGYM_CORE_TYPES_VALUE_INTEGER) return (double)value.val.integer;
  else if (value.tag == IRGYM_CORE_TYPES_VALUE_REAL) return value.val.real;
  else irgym_fail("%s is not a number", space);
  return 0;
}

irgym_bytes irgym_object(void) {
  irgym_bytes bytes = {0};
  irgym_core_types_error_t error;
  if (!irgym_build_objects_optimised(&bytes, &error)) irgym_fail_with(error);
  return bytes;
}

irgym_bytes irgym_build(void) {
  irgym_bytes bytes = {0};
  irgym_core_types_error_t error;
  irgym_build_commands_own_artifact_t artifact;
  if (!irgym_build_commands_build(&artifact, &error)) {
    irgym_fail_with(error);
    return bytes;
  }
  if (!irgym_build_commands_method_artifact_bytes(irgym_build_commands_borrow_artifact(artifact), &bytes, &error))
    irgym_fail_with(error);
  irgym_build_commands_artifact_drop_own(artifact);
  return bytes;
}

irgym_bytes irgym_read(const char *path) {
  irgym_bytes bytes = {0};
  irgym_core_types_error_t error;
  observer_string_t name = irgym_string(path);
  if (!irgym_files_folder_read(&name, &bytes, &error)) irgym_fail_with(error);
  return bytes;
}
