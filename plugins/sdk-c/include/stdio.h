// The part of <stdio.h> that a plugin has. Each line printed goes to the user's log.
//
// Formats know %c, %s, %d, %i, %u, %x, %p, %f, %e and %g, with a width, a precision and the sizes l, ll and z.
#pragma once

#include <stdarg.h>
#include <stddef.h>

__attribute__((format(printf, 1, 2))) int printf(const char *format, ...);
__attribute__((format(printf, 3, 4))) int snprintf(char *buffer, size_t size, const char *format, ...);
int vsnprintf(char *buffer, size_t size, const char *format, va_list arguments);
int puts(const char *text);
