@ A vendor's startup file, whose weak handler the program overrides.
.syntax unified
.thumb
.section .vectors, "aR"
.word main, SysTick_Handler
.text
.weak SysTick_Handler
.thumb_func
SysTick_Handler: b .
