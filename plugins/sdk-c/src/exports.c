// The observer world's exports, in terms of the plugin's IRGYM_EXPORT.
#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "runtime.h"

extern const irgym_manifest irgym_plugin;

static irgym_core_types_options_t options;
static irgym_core_types_error_t failure;
static bool failed;

observer_string_t irgym_string(const char *text) {
  return (observer_string_t){(uint8_t *)(text ? text : ""), text ? strlen(text) : 0};
}

bool irgym_equal(observer_string_t string, const char *text) {
  return string.len == strlen(text) && memcmp(string.ptr, text, string.len) == 0;
}

void irgym_fail_with(irgym_core_types_error_t error) {
  if (!failed) failure = error;
  failed = true;
}

void irgym_fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
  va_end(arguments);
  char *text = irgym_scratch(size);
  va_start(arguments, format);
  vsnprintf(text, size, format, arguments);
  va_end(arguments);
  irgym_fail_with((irgym_core_types_error_t){IRGYM_CORE_TYPES_ERROR_FAILED, {.failed = irgym_string(text)}});
}

bool irgym_failed(void) { return failed; }

const char *irgym_option(const char *name) {
  for (size_t index = 0; index < options.len; index++) {
    observer_string_t value = options.ptr[index].f1;
    if (irgym_equal(options.ptr[index].f0, name)) return memcpy(irgym_scratch(value.len + 1), value.ptr, value.len);
  }
  irgym_fail("the option %s is not declared", name);
  return "";
}

static size_t label_count(const irgym_space *space) {
  size_t count = 0;
  while (space->labels && space->labels[count]) count++;
  return count;
}

static uint32_t length(const irgym_space *space) { return space->length ? space->length : label_count(space); }

static irgym_core_types_value_kind_t kind(const irgym_space *space) {
  assert(!!space->cost + !!space->integer + !!space->real + !!space->text + !!space->integers + !!space->reals == 1 &&
         "a space needs exactly one measuring function");
  if (space->real) return (irgym_core_types_value_kind_t){.tag = IRGYM_CORE_TYPES_VALUE_KIND_REAL};
  if (space->text) return (irgym_core_types_value_kind_t){.tag = IRGYM_CORE_TYPES_VALUE_KIND_TEXT};
  if (space->cost || space->integer) return (irgym_core_types_value_kind_t){.tag = IRGYM_CORE_TYPES_VALUE_KIND_INTEGER};
  assert(length(space) > 0 && "an array space needs a length or labels");
  observer_option_u32_t *extent = irgym_scratch(sizeof *extent);
  *extent = (observer_option_u32_t){true, length(space)};
  uint8_t element = space->reals ? IRGYM_CORE_TYPES_ELEMENT_KIND_FLOAT64 : IRGYM_CORE_TYPES_ELEMENT_KIND_INT64;
  return (irgym_core_types_value_kind_t){IRGYM_CORE_TYPES_VALUE_KIND_TENSOR, {.tensor = {element, {extent, 1}}}};
}

static irgym_core_types_space_t declare(const irgym_space *space) {
  irgym_core_types_space_t declared = {
      .name = irgym_string(space->name),
      .description = irgym_string(space->description),
      .kind = kind(space),
      .low = {space->low != NULL, space->low ? *space->low : 0},
      .high = {space->high != NULL, space->high ? *space->high : 0},
      .labels = {irgym_scratch(label_count(space) * sizeof(observer_string_t)), label_count(space)},
      .cost_floor = {space->cost || space->cost_floor > 0, space->cost_floor > 0 ? space->cost_floor : 1},
      .deterministic = !space->not_deterministic,
  };
  for (size_t index = 0; index < declared.labels.len; index++)
    declared.labels.ptr[index] = irgym_string(space->labels[index]);
  while (space->settings && space->settings[declared.settings.len].name) declared.settings.len++;
  declared.settings.ptr = irgym_scratch(declared.settings.len * sizeof *declared.settings.ptr);
  for (size_t index = 0; index < declared.settings.len; index++) {
    irgym_setting setting = space->settings[index];
    declared.settings.ptr[index] = (irgym_core_types_setting_t){
        irgym_string(setting.name), irgym_string(setting.description), irgym_string(setting.default_value)};
  }
  if (space->reads) {
    declared.hints.ptr = irgym_scratch(sizeof *declared.hints.ptr);
    declared.hints.ptr[declared.hints.len++] = (observer_tuple2_string_string_t){irgym_string("reads"), irgym_string(space->reads)};
  }
  return declared;
}

void exports_irgym_core_declaration_describe(irgym_core_types_manifest_t *manifest) {
  size_t count = 0;
  while (irgym_plugin.spaces[count].name) count++;
  *manifest = (irgym_core_types_manifest_t){
      .name = irgym_string(irgym_plugin.name),
      .version = irgym_string(irgym_plugin.version),
      .description = irgym_string(irgym_plugin.description),
      .spaces = {irgym_scratch(count * sizeof *manifest->spaces.ptr), count},
  };
  for (size_t index = 0; index < count; index++) manifest->spaces.ptr[index] = declare(&irgym_plugin.spaces[index]);
  irgym_end_call();
}

static irgym_core_types_value_t measure_array(const irgym_space *space) {
  uint32_t *extent = irgym_scratch(sizeof *extent);
  *extent = length(space);
  irgym_core_types_elements_t elements;
  if (space->reals) {
    elements.tag = IRGYM_CORE_TYPES_ELEMENTS_FLOAT64;
    elements.val.float64 = (observer_list_f64_t){irgym_scratch(*extent * sizeof(double)), *extent};
    space->reals(elements.val.float64.ptr);
  } else {
    elements.tag = IRGYM_CORE_TYPES_ELEMENTS_INT64;
    elements.val.int64 = (observer_list_s64_t){irgym_scratch(*extent * sizeof(int64_t)), *extent};
    space->integers(elements.val.int64.ptr);
  }
  return (irgym_core_types_value_t){IRGYM_CORE_TYPES_VALUE_TENSOR, {.tensor = {{extent, 1}, elements}}};
}

static irgym_core_types_value_t measure(const irgym_space *space) {
  int64_t (*integer)(void) = space->cost ? space->cost : space->integer;
  if (integer) return (irgym_core_types_value_t){IRGYM_CORE_TYPES_VALUE_INTEGER, {.integer = integer()}};
  if (space->real) return (irgym_core_types_value_t){IRGYM_CORE_TYPES_VALUE_REAL, {.real = space->real()}};
  if (!space->text) return measure_array(space);
  return (irgym_core_types_value_t){IRGYM_CORE_TYPES_VALUE_TEXT, {.text = irgym_string(space->text())}};
}

bool exports_irgym_core_observation_observe(observer_string_t *name, irgym_core_types_options_t *given,
                                            irgym_core_types_value_t *value, irgym_core_types_error_t *error) {
  options = *given;
  failed = false;
  irgym_forget_module();
  const irgym_space *space = irgym_plugin.spaces;
  while (space->name && !irgym_equal(*name, space->name)) space++;
  if (space->name) *value = measure(space);
  else irgym_fail("no space is named %.*s", (int)name->len, (const char *)name->ptr);
  *error = failure;
  irgym_flush();
  irgym_end_call();
  return !failed;
}
