MEMORY {
  FLASH (rx) : ORIGIN = 0, LENGTH = 64K
  RAM (rwx) : ORIGIN = 0x20000000, LENGTH = 16K
}
ENTRY(reset)
SECTIONS {
  .text : {
    KEEP(*(.vectors))
    *(EXCLUDE_FILE(*flash.o) .text EXCLUDE_FILE(*flash.o) .text.*)
    *(.rodata*)
    . = ALIGN(4);
  } > FLASH
  .init_array : { init_start = .; KEEP(*(.init_array)) init_end = .; } > FLASH
  /* Code that writes to flash runs from RAM. */
  .data : { data_start = .; *flash.o(.text*) *(.data*) . = ALIGN(4); data_end = .; } > RAM AT > FLASH
  .bss (NOLOAD) : { bss_start = .; *(.bss* COMMON) . = ALIGN(4); bss_end = .; } > RAM
  data_load = LOADADDR(.data);
  stack_top = ORIGIN(RAM) + LENGTH(RAM);
  scripted = named_by_script;
  /DISCARD/ : { *(.ARM.exidx*) }
}
