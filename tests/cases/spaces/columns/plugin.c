// Prints the rows of `values`, and the columns that no built-in plugin reads in full.
#include <irgym.h>
#include <stdio.h>

enum { ROOM = 4096 };
#define PRINT(...) (used += snprintf(out + used, ROOM - used, __VA_ARGS__))
#define TEXT(string) (int)(string).len, (const char *)(string).ptr

static const char *columns(void) {
  char *out = irgym_scratch(ROOM);
  size_t used = 0;
  irgym_bytes kinds, type_kinds;
  irgym_column types, bits, arguments;
  observer_list_string_t texts, names, type_texts, type_names;
  irgym_ir_values_kinds(&kinds);
  irgym_ir_values_kind_names(&names);
  irgym_ir_values_texts(&texts);
  irgym_ir_values_types(&types);
  irgym_ir_value_types_kinds(&type_kinds);
  irgym_ir_value_types_kind_names(&type_names);
  irgym_ir_value_types_texts(&type_texts);
  irgym_ir_value_types_bits(&bits);
  for (size_t row = 0; row < kinds.len; row++) {
    uint32_t type = types.ptr[row];
    PRINT("%.*s [%.*s] %.*s %u [%.*s]\n", TEXT(names.ptr[kinds.ptr[row]]), TEXT(texts.ptr[row]),
          TEXT(type_names.ptr[type_kinds.ptr[type]]), bits.ptr[type], TEXT(type_texts.ptr[type]));
  }

  observer_list_s64_t as_signed;
  observer_list_u64_t as_unsigned;
  irgym_ir_integers_signed(&as_signed);
  irgym_ir_integers_unsigned(&as_unsigned);
  for (size_t row = 0; row < as_signed.len; row++)
    PRINT("signed %lld unsigned %llu\n", as_signed.ptr[row], as_unsigned.ptr[row]);

  observer_list_option_u64_t sizes;
  irgym_ir_allocas_bytes(&sizes);
  for (size_t row = 0; row < sizes.len; row++)
    PRINT("alloca %lld\n", sizes.ptr[row].is_some ? (long long)sizes.ptr[row].val : -1);

  irgym_column markers, constants, users, widths;
  irgym_bytes results;
  irgym_ir_allocas_marker_counts(&markers);
  for (size_t row = 0; row < markers.len; row++) PRINT("markers %u\n", markers.ptr[row]);
  irgym_ir_instructions_constant_counts(&constants);
  irgym_ir_instructions_type_kinds(&results);
  for (size_t row = 0; row < constants.len; row++)
    PRINT("%.*s with %u constants\n", TEXT(type_names.ptr[results.ptr[row]]), constants.ptr[row]);
  irgym_ir_integer_uses_instructions(&users);
  irgym_ir_integer_uses_bits(&widths);
  irgym_ir_integer_uses_unsigned(&as_unsigned);
  for (size_t row = 0; row < users.len; row++)
    PRINT("row %u uses i%u %llu\n", users.ptr[row], widths.ptr[row], as_unsigned.ptr[row]);

  irgym_ir_functions_argument_counts(&arguments);
  for (size_t row = 0; row < arguments.len; row++) PRINT("arguments %u\n", arguments.ptr[row]);
  return out;
}

IRGYM_EXPORT("columns", "1.0.0", "A fixture", {"Columns", "", .text = columns});
