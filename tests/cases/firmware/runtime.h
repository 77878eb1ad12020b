// What the files of the runtime share. `board.h` comes before it.

// System calls, the word of a signal's context that has the program counter, and slots of a `Context`.
// Slots follow DWARF's register numbers, as far as those go.
#if defined(__x86_64__)
enum { WRITE = 1, EXIT = 60, MMAP = 9, MPROTECT = 10, SIGACTION = 13, SETITIMER = 38, SIGNAL_PC = 21 };
enum { RESULT = 0, SP = 7, PC = 16 };
#elif defined(__arm__)
enum { WRITE = 4, EXIT = 1, MMAP = 192, MPROTECT = 125, SIGACTION = 174, SETITIMER = 104, SIGNAL_PC = 23 };
enum { RESULT = 0, SP = 13, LR = 14, PC = 15, D8 = 16 };
#elif defined(__aarch64__)
enum { WRITE = 64, EXIT = 93, MMAP = 222, MPROTECT = 226, SIGACTION = 134, SETITIMER = 103, SIGNAL_PC = 55 };
enum { RESULT = 0, SP = 31, PC = 32, D8 = 33 };
#else
enum { WRITE = 64, EXIT = 93, MMAP = 222, MPROTECT = 226, SIGACTION = 134, SETITIMER = 103, SIGNAL_PC = 40 };
enum { RESULT = 10, SP = 2, PC = 32 };
#endif

// These are in each target's assembly file.
long call_kernel(long call, word a, word b, word c, word d, word e);
// Loads what `setjmp` saves, and the two registers from RESULT on.
__attribute__((noreturn)) void resume(Context *context);
// Gives register N the value 100 + N, enters the handler, and stores each register at its own index.
void enter_handler(const void *handler, word *registers);
void leave_handler(void);
void leave_signal(void);

__attribute__((noreturn)) void stop(const char *why);
