// What the runtime cannot say in C, in instructions that a Cortex-M0 has. `runtime.h` describes each routine.
	.syntax unified
	.thumb
	.macro routine name
	.globl \name
	.thumb_func
\name:
	.endm

	.text
	routine _start
	bl start

	routine call_kernel
	push {r4, r5, r7, lr}
	movs r7, r0
	movs r0, r1
	movs r1, r2
	movs r2, r3
	ldr r3, [sp, #16]
	ldr r4, [sp, #20]
	movs r5, #0
	svc 0
	pop {r4, r5, r7, pc}

	routine setjmp
	.irp n, 4, 5, 6, 7, 8, 9, 10, 11, 13, 14
	mov r1, r\n
	str r1, [r0, #4 * \n]
	.endr
	str r1, [r0, #4 * 15]
#ifdef __ARM_FP
	adds r0, #4 * 16
	vstm r0, {d8-d15}
#endif
	movs r0, #0
	bx lr

	routine resume
#ifdef __ARM_FP
	add r1, r0, #4 * 16
	vldm r1, {d8-d15}
#endif
	.irp n, 4, 5, 6, 7, 8, 9, 10, 11, 13
	ldr r1, [r0, #4 * \n]
	mov r\n, r1
	.endr
	ldr r2, [r0, #4 * 15]
	movs r1, #1
	orrs r2, r1
	ldm r0, {r0, r1}
	bx r2

	routine enter_handler
	push {r4-r7, lr}
	.irp n, 8, 9, 10, 11
	mov r2, r\n
	push {r2}
	.endr
	push {r1}
	.irp n, 4, 5, 6, 7, 8, 9, 10, 11
	movs r2, #100 + \n
	mov r\n, r2
	.endr
	blx r0
	pop {r1}
	.irp n, 4, 5, 6, 7, 8, 9, 10, 11
	mov r2, r\n
	str r2, [r1, #4 * \n]
	.endr
	.irp n, 11, 10, 9, 8
	pop {r2}
	mov r\n, r2
	.endr
	pop {r4-r7, pc}

// The wrapper changes every register that a callee may, and nothing else.
	routine __wrap_wrapped
	ldr r2, =__real_wrapped
	movs r3, r2
	mov r12, r2
	bx r2
