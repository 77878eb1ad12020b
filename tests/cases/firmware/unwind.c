// C++ exceptions, from the program's own unwind tables. There is one exception at a time, caught by its exact type.

static u64 thrown[4];
static const void *thrown_type;

static word read_bytes(const u8 **at, int count) {
  u64 value = 0;
  for (int byte = count; byte-- > 0;)
    value = value << 8 | (*at)[byte];
  *at += count;
  return value;
}

static word read_leb(const u8 **at, int is_signed) {
  word value = 0, shift = 0, byte;
  do {
    byte = *(*at)++;
    value |= (byte & 127) << shift;
    shift += 7;
  } while (byte & 128);
  return is_signed && byte & 64 && shift < 8 * sizeof value ? value | (word)-1 << shift : value;
}

enum { OMITTED = 0xff, FORMAT = 0x0f, ULEB = 1, SDATA4 = 0x0b, RELATIVE = 0x10, INDIRECT = 0x80 };

static int size_of(u8 encoding) { return encoding & 7 ? 1 << ((encoding & 7) - 1) : (int)sizeof(word); }

static word read_pointer(const u8 **at, u8 encoding) {
  word place = (word)*at;
  word value = (encoding & FORMAT) == ULEB ? read_leb(at, 0) : read_bytes(at, size_of(encoding));
  if ((encoding & FORMAT) == SDATA4)
    value = (i32)value;
  if (value && encoding & RELATIVE)
    value += place;
  return value && encoding & INDIRECT ? *(word *)value : value;
}

// Jumps to the landing pad of the call that the frame is in, if it has one for this exception.
static void land(Context *frame, word function, const u8 *at, word pushed) {
  word pads = function, call = frame->registers[PC] - 2 - function;
  u8 encoding = *at++;
  if (encoding != OMITTED)
    pads = read_pointer(&at, encoding);
  u8 type_encoding = *at++;
  word distance = type_encoding == OMITTED ? 0 : read_leb(&at, 0);
  const u8 *types = at + distance;
  encoding = *at++;
  distance = read_leb(&at, 0);
  for (const u8 *actions = at + distance; at < actions;) {
    word start = read_pointer(&at, encoding), size = read_pointer(&at, encoding), pad = read_pointer(&at, encoding);
    word action = read_leb(&at, 0), selector = 0;
    if (call - start >= size)
      continue;
    int is_wanted = !action;
    for (at = actions + action - 1; action && !selector;) {
      word filter = read_leb(&at, 1);
      const u8 *entry = types - filter * size_of(type_encoding), *next = at;
      word type = filter ? read_pointer(&entry, type_encoding) : 0;
      if (!type || type == (word)thrown_type)
        is_wanted = 1, selector = filter;
      action = read_leb(&next, 1);
      at += action;
    }
    if (!pad || !is_wanted)
      return;
    frame->registers[RESULT] = (word)thrown;
    frame->registers[RESULT + 1] = selector;
    frame->registers[SP] += pushed;
    frame->registers[PC] = pads + pad;
    resume(frame);
  }
  stop("a call that throws is not in its function's table");
}

#ifdef __arm__
extern const u32 index_start[], index_end[];

static word follow(const u32 *offset) { return (word)offset + ((i32)(*offset << 1) >> 1); }

static void pop(word *registers, u32 mask) {
  const word *stack = (const word *)registers[SP];
  for (int number = 0; number < 16; number++)
    if (mask >> number & 1)
      registers[number] = *stack++;
  registers[SP] = (word)stack;
}

// Lands in the frame, or makes it its caller's.
static void step(Context *frame) {
  word *registers = frame->registers;
  const u32 *entry = index_start;
  while (entry + 2 < index_end && follow(entry + 2) <= registers[PC] - 2)
    entry += 2;
  if (entry[1] == 1)
    stop("a frame cannot be unwound");
  const u32 *words = entry[1] >> 31 ? entry + 1 : (const u32 *)follow(entry + 1);
  u32 at = 1, more = 0;
  if (!(*words >> 31)) {
    more = *++words >> 24;
    land(frame, follow(entry) & ~1, (const u8 *)(words + 1 + more), 0);
  } else if (*words >> 24 != 0x80) {
    at = 2, more = *words >> 16 & 255;
  }
  // Each word has its first instruction in its top byte.
#define NEXT ((const u8 *)words)[at++ ^ 3]
  while (at < 4 + 4 * more) {
    u32 code = NEXT;
    if (code < 0x40) {
      registers[SP] += 4 * code + 4;
    } else if (code < 0x80) {
      registers[SP] -= 4 * (code & 63) + 4;
    } else if (code < 0x90) {
      pop(registers, (code & 15) << 12 | NEXT << 4);
    } else if (code < 0xa0) {
      registers[SP] = registers[code & 15];
    } else if (code < 0xb0) {
      pop(registers, ((2 << (code & 7)) - 1) << 4 | (code & 8) << 11);
    } else if (code == 0xb1) {
      pop(registers, NEXT);
    } else if (code == 0xb2) {
      registers[SP] += 0x204;
      for (u32 shift = 2, byte = 128; byte & 128; shift += 7)
        byte = NEXT, registers[SP] += (byte & 127) << shift;
    } else if (code == 0xc9) {
      u32 range = NEXT;
      for (u32 half = 0; half < 2 * (range & 15) + 2; half++, registers[SP] += 4)
        registers[D8 + 2 * ((range >> 4) - 8) + half] = *(const word *)registers[SP];
    } else if (code != 0xb0) {
      stop("an unwind instruction is unknown");
    }
  }
  registers[PC] = registers[LR];
}
#else
extern const u8 frames_start[], frames_end[];

// Where a frame keeps its caller's registers. An offset of 0 means that the register still has its value.
typedef struct {
  word base, offset, saved[48];
} Row;

typedef struct {
  word code_unit, data_unit, return_address;
  u8 address_encoding, table_encoding;
  const u8 *program, *end;
} Common;

static Common read_common(const u8 *at) {
  Common common = {.table_encoding = OMITTED};
  word size = read_bytes(&at, 4);
  common.end = at + size;
  const u8 *letters = at += 5;
  while (*at++)
    ;
  common.code_unit = read_leb(&at, 0);
  common.data_unit = read_leb(&at, 1);
  common.return_address = *at++;
  size = read_leb(&at, 0);
  common.program = at + size;
  for (; *letters; letters++) {
    if (*letters == 'P')
      at += 1 + size_of(*at);
    if (*letters == 'L')
      common.table_encoding = *at++;
    if (*letters == 'R')
      common.address_encoding = *at++;
  }
  return common;
}

static word slot(word number) {
#ifdef __aarch64__
  if (number >= 72)
    return D8 + number - 72;
#endif
  return number;
}

// Follows the instructions for the first `distance` bytes of code. The result is the size of the pushed arguments.
static word interpret(const Common *common, const u8 *at, const u8 *end, word distance, Row *row) {
  Row first = *row, remembered[4];
  word depth = 0, pushed = 0;
  for (word done = 0; at < end && done < distance;) {
    u8 code = *at++;
    if (code >> 6 == 1) {
      done += (code & 63) * common->code_unit;
    } else if (code >= 2 && code <= 4) {
      done += read_bytes(&at, 1 << (code - 2)) * common->code_unit;
    } else if (code >> 6 == 2 || code == 0x05 || code == 0x11) {
      word number = slot(code >> 6 ? code & 63 : read_leb(&at, 0));
      row->saved[number] = read_leb(&at, code == 0x11) * common->data_unit;
    } else if (code >> 6 == 3 || code == 0x06 || code == 0x08) {
      word number = slot(code >> 6 ? code & 63 : read_leb(&at, 0));
      row->saved[number] = code == 0x08 ? 0 : first.saved[number];
    } else if (code == 0x0a) {
      remembered[depth++] = *row;
    } else if (code == 0x0b) {
      *row = remembered[--depth];
    } else if (code >= 0x0c && code <= 0x0e) {
      row->base = code == 0x0e ? row->base : read_leb(&at, 0);
      row->offset = code == 0x0d ? row->offset : read_leb(&at, 0);
    } else if (code == 0x2e) {
      pushed = read_leb(&at, 0);
    } else if (code != 0) {
      stop("an unwind instruction is unknown");
    }
  }
  return pushed;
}

// Lands in the frame, or makes it its caller's.
static void step(Context *frame) {
  word *registers = frame->registers;
  for (const u8 *at = frames_start, *end; at < frames_end; at = end) {
    word size = read_bytes(&at, 4);
    end = at + size;
    word back = size ? read_bytes(&at, 4) : 0;
    if (!back)
      continue;
    Common common = read_common(at - 4 - back);
    word function = read_pointer(&at, common.address_encoding);
    if (registers[PC] - 1 - function >= read_pointer(&at, common.address_encoding & FORMAT))
      continue;
    size = read_leb(&at, 0);
    Row row = {0};
    interpret(&common, common.program, common.end, -1, &row);
    word pushed = interpret(&common, at + size, end, registers[PC] - function, &row);
    word table = common.table_encoding == OMITTED ? 0 : read_pointer(&at, common.table_encoding);
    if (table)
      land(frame, function, (const u8 *)table, pushed);
    registers[SP] = registers[row.base] + row.offset;
    for (int number = 0; number < 48; number++)
      if (row.saved[number])
        registers[number] = *(const word *)(registers[SP] + row.saved[number]);
    registers[PC] = registers[common.return_address];
    return;
  }
  stop("a frame cannot be unwound");
}
#endif

__attribute__((noinline)) void _Unwind_Resume(void) {
  static Context frame;
  setjmp(&frame); // NOLINT(bugprone-unused-return-value): it only records the registers.
  for (;;)
    step(&frame);
}

void __cxa_throw(void *exception, const void *type) {
  thrown_type = type;
  _Unwind_Resume();
}

void __cxa_rethrow(void) { _Unwind_Resume(); }
void __cxa_end_cleanup(void) { _Unwind_Resume(); }
void *__cxa_allocate_exception(void) { return thrown; }
void __cxa_free_exception(void) {}
void *__cxa_begin_catch(void) { return thrown; }
void __cxa_end_catch(void) {}
void _ZSt9terminatev(void) { stop("the program terminates"); }

// Tables name these, but only their addresses are used.
void __gxx_personality_v0(void) {}
void __aeabi_unwind_cpp_pr0(void) {}
void __aeabi_unwind_cpp_pr1(void) {}
const word _ZTIj[2] = {1}, _ZTVN10__cxxabiv117__class_type_infoE[4] = {2};
