/* QEMU's `virt` board starts at the bottom of its memory, so that part stands for flash. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x80000000, LENGTH = 256K
  RAM (rwx) : ORIGIN = 0x80400000, LENGTH = 512K
}
INCLUDE sections.ld
