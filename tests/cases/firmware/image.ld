/* One layout for every target. `board.c` tells the named sections apart by these bounds. */
ENTRY(_start)
device = 0x40000000;

PHDRS {
  flash PT_LOAD FLAGS(5);
  ram PT_LOAD FLAGS(6);
}

SECTIONS {
  . = 0x200000;
  .text : { *(.text .text.* .ltext .ltext.*) } :flash
  .ramfunc : { named_sections = .; *(.ramfunc) ramfunc_end = .; }
  .boot : { *(.boot) boot_end = .; }
  .calibration : { *(.calibration) calibration_end = .; }
  .rodata : { *(.rodata .rodata.* .srodata .srodata.* .lrodata .lrodata.*) }
  .gcc_except_table : { *(.gcc_except_table .gcc_except_table.* .ARM.extab .ARM.extab.*) }
  .eh_frame : { frames_start = .; *(.eh_frame) frames_end = .; }
  .ARM.exidx : { index_start = .; *(.ARM.exidx .ARM.exidx.*) index_end = .; }
  commands : { KEEP(*(commands)) }

  . = ALIGN(0x10000);
  .data : { *(.data .data.* .sdata .sdata.* .ldata .ldata.*) } :ram
  .got : { *(.got .got.plt) }
  .retained : { retained_start = .; *(.retained) retained_end = .; }
  .bss : { *(.bss .bss.* .sbss .sbss.* .lbss .lbss.* COMMON) }
}
