# A Cortex-M3 image for QEMU's mps2-an385, with what firmware leaves to its link.
CC = arm-none-eabi-gcc
ARCH = -mcpu=cortex-m3 -mthumb
CFLAGS = $(ARCH) -Os -g -ffreestanding -ffunction-sections -fdata-sections -MMD -I. $(MORE)
LDFLAGS = $(ARCH) -nostdlib -T link.ld -Wl,--gc-sections,--wrap=scale -Wl,-Map=app.map $(MORE) $(MORE_LINK)
OBJECTS = startup.o main.o early.o flash.o late.o console.o narrow.o wide.o scale.o twice.o
MEMBERS = lib/util.o drivers/util.o drivers/timer.o lib/unused.o
ARFLAGS = qcs

app.elf: $(OBJECTS) libboard.a link.ld
	$(CC) $(LDFLAGS) $(OBJECTS) -L. -Wl,--start-group -lboard -Wl,--end-group -o $@
libboard.a: $(MEMBERS)
	rm -f $@ && arm-none-eabi-ar $(ARFLAGS) $@ $^
narrow.o: sum.c
	$(CC) $(CFLAGS) -DNAME=sum_narrow -DTYPE=char -c $< -o $@
wide.o: sum.c
	$(CC) $(CFLAGS) -DNAME=sum_wide -DTYPE=int -c $< -o $@
twice.o: twice.S
	$(CC) $(CFLAGS) -c $< -o $@
main.o: version.h
version.h:
	echo '#define VERSION 7' > $@
clean:
	rm -f *.o */*.o *.d */*.d *.a *.elf *.map version.h
-include $(wildcard *.d */*.d)
