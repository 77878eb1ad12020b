// What the runtime offers a generated program. Every program starts with this text, in C or in C++.
typedef __UINT8_TYPE__ u8;
typedef __UINT16_TYPE__ u16;
typedef __UINT32_TYPE__ u32;
typedef __UINT64_TYPE__ u64;
typedef __INT8_TYPE__ i8;
typedef __INT16_TYPE__ i16;
typedef __INT32_TYPE__ i32;
typedef __INT64_TYPE__ i64;
typedef __SIZE_TYPE__ word;

// A register fills a page, so that a fault tells which one a program reached for.
typedef union {
  u32 full;
  u16 half;
  u8 byte;
  char page[4096];
} Register;

// The program may write `outbox` between acquiring EMPTY and releasing SENT, and read `inbox` between acquiring FULL
// and releasing TAKEN.
enum { PORTS = 6, EMPTY = PORTS, SENT, FULL, TAKEN, REGISTERS };

typedef u32 Callback(u32, u32);
typedef struct {
  word registers[48];
} Context;

#ifdef __cplusplus
extern "C" {
#endif
extern Register device[REGISTERS];
extern u32 inbox[4], outbox[4];

// The next number of a fixed series, which is often just short of wrapping at 7, 8 or 16 bits.
u32 input(void);
void trace(u32 value);
void trace_bytes(const void *bytes, word size);
// Prints which named section holds the address.
void trace_place(const void *address);
// Prints how many other functions had been seen before this one first was.
void trace_identity(Callback *function);
u32 call_back(Callback *function, u32 first, u32 second);
// Enters a handler as the processor would, and prints each register that it fails to preserve.
void interrupt(const void *handler);
// Prints the two sites, if another has called from the same address.
__attribute__((nomerge, not_tail_called)) void fault(u32 site);
__attribute__((returns_twice)) int setjmp(Context *context);
__attribute__((noreturn)) void longjmp(Context *context, int value);
#ifdef __cplusplus
}
#endif
