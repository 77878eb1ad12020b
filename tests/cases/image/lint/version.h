// For clang-tidy. The Makefile writes the real one.
#define VERSION 0
