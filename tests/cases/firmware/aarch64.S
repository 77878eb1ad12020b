// What the runtime cannot say in C. `runtime.h` describes each routine.
#define SAVED 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30
	.globl _start, call_kernel, setjmp, resume, enter_handler, __wrap_wrapped

	.text
_start:	bl start

call_kernel:
	mov x8, x0
	mov x0, x1
	mov x1, x2
	mov x2, x3
	mov x3, x4
	mov x4, x5
	mov x5, 0
	svc 0
	ret

setjmp:	.irp n, SAVED
	str x\n, [x0, 8 * \n]
	.endr
	.irp n, 8, 9, 10, 11, 12, 13, 14, 15
	str d\n, [x0, 8 * (25 + \n)]
	.endr
	mov x1, sp
	stp x1, x30, [x0, 8 * 31]
	mov x0, 0
	ret

resume:	.irp n, SAVED
	ldr x\n, [x0, 8 * \n]
	.endr
	.irp n, 8, 9, 10, 11, 12, 13, 14, 15
	ldr d\n, [x0, 8 * (25 + \n)]
	.endr
	ldp x1, x2, [x0, 8 * 31]
	mov sp, x1
	ldp x0, x1, [x0]
	ret x2

enter_handler:
	sub sp, sp, 256
	str x1, [sp]
	.irp n, SAVED
	str x\n, [sp, 8 * \n]
	mov x\n, 100 + \n
	.endr
	blr x0
	ldr x1, [sp]
	.irp n, SAVED
	str x\n, [x1, 8 * \n]
	ldr x\n, [sp, 8 * \n]
	.endr
	add sp, sp, 256
	ret

// The wrapper changes every register that a callee may, and nothing else.
__wrap_wrapped:
	.irp n, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17
	mov x\n, -1
	.endr
	b __real_wrapped
