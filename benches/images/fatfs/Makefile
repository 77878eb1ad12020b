CFLAGS += -Os -Iboard -Iupstream/fatfs/source -DPICOLIBC_INTEGER_PRINTF_SCANF
VPATH = board upstream/fatfs/source

image.elf: rv32.o board.o main.o ff.o ffunicode.o
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@

%.o: %.c
	$(CC) $(CFLAGS) -MMD -c $< -o $@

%.o: %.S
	$(CC) $(CFLAGS) -c $< -o $@

-include *.d
