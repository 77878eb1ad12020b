// Runs a generated program under qemu-user, and prints what it does. A line's first word names the check it is for.

static char text[1 << 20];
static word length;

static void print(const char *words) {
  while (*words)
    text[length++] = *words++;
}

__attribute__((noreturn)) static void leave(int status) {
  for (long done = 0, count = 0; done < (long)length && count >= 0; done += count)
    count = call_kernel(WRITE, 1, (word)text + done, length - done, 0, 0);
  for (;;)
    call_kernel(EXIT, status, 0, 0, 0, 0);
}

void stop(const char *why) {
  print("output stops: ");
  print(why);
  print("\n");
  leave(255);
}

static void line(const char *words, u32 value) {
  if (length > sizeof text - 256)
    stop("there is too much of it");
  print(words);
  text[length++] = ' ';
  for (int shift = 28; shift >= 0; shift -= 4)
    text[length++] = "0123456789abcdef"[value >> shift & 15];
  text[length++] = '\n';
}

u32 input(void) {
  static u32 state = 0x9e3779b9;
  state ^= state << 13;
  state ^= state >> 17;
  state ^= state << 5;
  static const u32 edges[] = {0x7f, 0xff, 0xffff, 0xffffffff};
  return state & 16 ? state : edges[state >> 8 & 3] - (state >> 12 & 3);
}

static u32 hash(const void *bytes, word size) {
  u32 sum = 0;
  for (word at = 0; at < size; at++)
    sum = sum * 33 + ((const u8 *)bytes)[at];
  return sum;
}

extern const char named_sections[], ramfunc_end[], boot_end[], calibration_end[], retained_start[], retained_end[];

static u32 place(word address) {
  if (address >= (word)retained_start && address < (word)retained_end)
    return 4;
  if (address < (word)named_sections || address >= (word)calibration_end)
    return 0;
  return address < (word)ramfunc_end ? 1 : address < (word)boot_end ? 2 : 3;
}

// The device. At most one register's page is open, so a program faults whenever it turns to another register, and
// again when it first writes there.

u32 inbox[4], outbox[4];
static Register *open;
static int is_written;

static void protect(int access) { call_kernel(MPROTECT, (word)open, sizeof *open, access, 0, 0); }

static void close_register(void) {
  if (!open)
    return;
  if (is_written)
    line("access writes", open->full);
  protect(0);
  open = 0;
}

static void reach(word index, word pc) {
  if (open == &device[index]) {
    is_written = 1;
    protect(3);
    return;
  }
  close_register();
  line("access reaches", index);
  line("section of code", place(pc));
  if (index == SENT)
    line("access releases", hash(outbox, sizeof outbox));
  // What the program does not hold may change at any time.
  for (int at = 0; at < 4; at++) {
    if (index == FULL || index == TAKEN)
      inbox[at] = input();
    if (index == EMPTY)
      outbox[at] = input();
  }
  open = &device[index];
  is_written = 0;
  protect(3);
  open->full = input();
  protect(1);
}

enum { SIGILL = 4, SIGTRAP = 5, SIGBUS = 7, SIGFPE = 8, SIGSEGV = 11, SIGVTALRM = 26 };

typedef struct {
  int number, error, code;
  word address;
} Signal;

// Where RISC-V's next `mret` goes.
word return_address;

static void on_signal(int number, Signal *signal, word *context) {
  word offset = signal->address - (word)device;
  if (number == SIGSEGV && offset < sizeof device) {
    reach(offset / sizeof(Register), context[SIGNAL_PC]);
    return;
  }
#ifdef __riscv
  // A user's program may not run `mret`.
  const u16 *instruction = (const u16 *)context[SIGNAL_PC];
  if (number == SIGILL && instruction[0] == 0x0073 && instruction[1] == 0x3020) {
    context[SIGNAL_PC] = return_address;
    return_address = (word)leave_handler;
    return;
  }
#endif
  stop(number == SIGVTALRM ? "the program hangs" : "the program crashes");
}

void trace(u32 value) {
  close_register();
  line("output", value);
}

void trace_bytes(const void *bytes, word size) { trace(hash(bytes, size)); }
void trace_place(const void *address) { line("section of data", place((word)address)); }

static void check_landing_pad(Callback *function) {
#ifdef __x86_64__
  const u8 *code = (const u8 *)function;
  line("landing is missing", !(code[0] == 0xf3 && code[1] == 0x0f && code[2] == 0x1e && code[3] == 0xfa));
#endif
}

void trace_identity(Callback *function) {
  static Callback *seen[64];
  u32 at = 0;
  while (at < 63 && seen[at] && seen[at] != function)
    at++;
  seen[at] = function;
  line("output is function", at);
}

u32 call_back(Callback *function, u32 first, u32 second) {
  check_landing_pad(function);
  return function(first, second);
}

void interrupt(const void *handler) {
  // A bit for each register that software must preserve. A Cortex-M saves the others in hardware, and AArch64 has no
  // attribute for handlers.
#if defined(__x86_64__)
  const u32 preserved = 0xff7f;
#elif defined(__arm__)
  const u32 preserved = 0x0ff0;
#elif defined(__aarch64__)
  const u32 preserved = 0x3ff80000;
#else
  const u32 preserved = 0xfffffffa;
#endif
  word registers[32];
  enter_handler(handler, registers);
  for (u32 number = 0; number < 32; number++)
    if (preserved >> number & 1 && registers[number] != 100 + number)
      line("register is lost", number);
}

void fault(u32 site) {
  static void *callers[1024];
  static u32 sites[1024];
  u32 at = 0;
  while (at < 1023 && callers[at] && callers[at] != __builtin_return_address(0))
    at++;
  if (!callers[at])
    callers[at] = __builtin_return_address(0), sites[at] = site;
  else if (sites[at] != site)
    line("nomerge sites share a call", sites[at] << 16 | site);
  trace(site);
}

void longjmp(Context *context, int value) {
  context->registers[RESULT] = value;
  resume(context);
}

// This replaces a weak function of the program.
u32 overridden(u32 first, u32 second) { return first * 3 + second; }

// `--wrap` needs a function to wrap, even in a program that has none.
__attribute__((weak)) u32 wrapped(u32 first, u32 second) { return first + second; }

int firmware(void);

__attribute__((noreturn)) void start(void) {
  enum { PRIVATE_FIXED_ANONYMOUS = 0x32, SA_SIGINFO = 4, SA_RESTORER = 0x04000000, ITIMER_VIRTUAL = 1 };
  if (call_kernel(MMAP, (word)device, sizeof device, 0, PRIVATE_FIXED_ANONYMOUS, -1) != (long)device)
    stop("the device cannot be mapped");
#ifdef __x86_64__
  static const word action[5] = {(word)on_signal, SA_SIGINFO | SA_RESTORER, (word)leave_signal};
#else
  static const word action[5] = {(word)on_signal, SA_SIGINFO};
#endif
  static const u8 signals[] = {SIGILL, SIGTRAP, SIGBUS, SIGFPE, SIGSEGV, SIGVTALRM};
  for (word at = 0; at < sizeof signals; at++)
    call_kernel(SIGACTION, signals[at], (word)action, 0, 8, 0);
  // The limit is on processor time, so that a busy machine does not look like a hang.
  static const word three_seconds[4] = {0, 0, 3, 0};
  if (call_kernel(SETITIMER, ITIMER_VIRTUAL, (word)three_seconds, 0, 0, 0) != 0)
    stop("the timer cannot be set");
  int status = firmware();
  close_register();
  line("output ends", status);
  leave(status);
}
