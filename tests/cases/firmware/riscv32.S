// What the runtime cannot say in C. `runtime.h` describes each routine.
#define SAVED 1, 8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27
#define SCRATCH 3, 4, 5, 6, 7, 10, 11, 12, 13, 14, 15, 16, 17, 28, 29, 30, 31
	.globl _start, call_kernel, setjmp, resume, enter_handler, leave_handler, __wrap_wrapped

	.text
_start:	call start

call_kernel:
	mv a7, a0
	mv a0, a1
	mv a1, a2
	mv a2, a3
	mv a3, a4
	mv a4, a5
	li a5, 0
	ecall
	ret

setjmp:	.irp n, 2, SAVED
	sw x\n, 4 * \n(a0)
	.endr
	sw ra, 4 * 32(a0)
	li a0, 0
	ret

resume:	lw t1, 4 * 32(a0)
	.irp n, 2, SAVED, 11, 10
	lw x\n, 4 * \n(a0)
	.endr
	jr t1

// No register is free to hold the handler's address, so an `mret` enters it as another leaves it.
enter_handler:
	addi sp, sp, -128
	.irp n, SAVED, 11
	sw x\n, 4 * \n(sp)
	.endr
	sw a0, return_address, t0
	.irp n, SAVED, SCRATCH
	li x\n, 100 + \n
	.endr
	mret
leave_handler:
	sw a1, 0(sp)
	lw a1, 4 * 11(sp)
	.irp n, SAVED, SCRATCH
	sw x\n, 4 * \n(a1)
	.endr
	lw a0, 0(sp)
	sw a0, 4 * 11(a1)
	.irp n, SAVED
	lw x\n, 4 * \n(sp)
	.endr
	addi sp, sp, 128
	ret

// The wrapper changes every register that a callee may, and nothing else.
__wrap_wrapped:
	.irp name, a2, a3, a4, a5, a6, a7, t0, t1, t2, t3, t4, t5, t6
	li \name, -1
	.endr
	tail __real_wrapped
