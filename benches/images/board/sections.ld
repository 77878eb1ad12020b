/* The layout for every board. Its own script gives FLASH and RAM, and includes this. */
ENTRY(reset)
SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text .text.*) } > FLASH
  .rodata : { *(.rodata .rodata.* .srodata .srodata.*) . = ALIGN(8); } > FLASH
  .ARM.exidx : { *(.ARM.exidx .ARM.exidx.*) } > FLASH
  .data : ALIGN(8) {
    copied_start = .;
    ram_code_start = .;
    *(.ramfunc)
    ram_code_end = .;
    *(.data .data.*)
    PROVIDE(__global_pointer$ = . + 0x800);
    *(.sdata .sdata.*)
    . = ALIGN(8);
    thread_start = .;
  } > RAM AT > FLASH
  copied_load = LOADADDR(.data);
  /* picolibc has thread-local variables. The one thread uses them in place, where .data ends and .bss begins. */
  .tdata : { *(.tdata .tdata.*) . = ALIGN(8); } > RAM AT > FLASH
  copied_end = thread_start + SIZEOF(.tdata);
  .tbss (NOLOAD) : { *(.tbss .tbss.*) } > RAM
  .bss (NOLOAD) : ALIGN(8) {
    zeroed_start = .;
    . += SIZEOF(.tbss);
    *(.sbss .sbss.* .bss .bss.* COMMON)
    . = ALIGN(8);
    zeroed_end = .;
  } > RAM
  .heap (NOLOAD) : { end = .; __heap_start = .; . += 96K; __heap_end = .; } > RAM
  .stack (NOLOAD) : { . += 24K; stack_top = .; } > RAM
  /DISCARD/ : { *(.eh_frame) }
}
