# A data logger for a Cortex-M3. It needs only clang and lld, and no C library.
#
#   qemu-system-arm -M lm3s6965evb -nographic -kernel build/logger.elf     # type `help`; Ctrl-A X ends it

HERE := $(dir $(lastword $(MAKEFILE_LIST)))
OUT = build
CC = clang
CFLAGS = --target=thumbv7m-none-eabi -Oz -ffreestanding -ffunction-sections -fdata-sections -Wall
LDFLAGS = -fuse-ld=lld -nostdlib -T $(HERE)link.ld -Wl,--gc-sections
OBJECTS = $(addprefix $(OUT)/,startup.o uart.o print.o log.o shell.o)

$(OUT)/logger.elf: $(OBJECTS) $(HERE)link.ld
	$(CC) $(CFLAGS) $(LDFLAGS) $(OBJECTS) -o $@

$(OUT)/%.o: $(HERE)%.c $(HERE)logger.h
	mkdir -p $(OUT)
	$(CC) $(CFLAGS) -c $< -o $@
