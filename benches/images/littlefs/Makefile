# littlefs's own Makefile builds its library. It adds to the CFLAGS that it finds in the environment.
CFLAGS += -Os -DLFS_NO_DEBUG -DLFS_NO_WARN -DLFS_NO_ERROR -DLFS_NO_ASSERT
VPATH = board

image.elf: cortex_m.o board.o main.o upstream/littlefs/liblfs.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@

%.o: %.c
	$(CC) $(CFLAGS) -Iboard -Iupstream/littlefs -MMD -c $< -o $@

%.o: %.S
	$(CC) $(CFLAGS) -c $< -o $@

upstream/littlefs/liblfs.a: FORCE
	$(MAKE) -C $(@D) liblfs.a

FORCE:

-include *.d
