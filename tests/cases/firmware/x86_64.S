// What the runtime cannot say in C. `runtime.h` describes each routine.
	.globl _start, call_kernel, setjmp, resume, enter_handler, leave_signal, __wrap_wrapped
	.macro each_register action
	.set number, 0
	.irp name, rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8, r9, r10, r11, r12, r13, r14, r15
	.if number != 7
	\action \name
	.endif
	.set number, number + 1
	.endr
	.endm
	.macro fill name
	mov $100 + number, %\name
	.endm
	.macro store name
	mov %\name, 8 * number(%rsp)
	.endm

	.text
_start:	call start

call_kernel:
	mov %rdi, %rax
	mov %rsi, %rdi
	mov %rdx, %rsi
	mov %rcx, %rdx
	mov %r8, %r10
	mov %r9, %r8
	xor %r9d, %r9d
	syscall
	ret

leave_signal:
	mov $15, %eax
	syscall

setjmp:	mov %rbx, 8 * 3(%rdi)
	mov %rbp, 8 * 6(%rdi)
	.irp n, 12, 13, 14, 15
	mov %r\n, 8 * \n(%rdi)
	.endr
	lea 8(%rsp), %rax
	mov %rax, 8 * 7(%rdi)
	mov (%rsp), %rax
	mov %rax, 8 * 16(%rdi)
	xor %eax, %eax
	ret

resume:	mov (%rdi), %rax
	mov 8(%rdi), %rdx
	mov 8 * 3(%rdi), %rbx
	mov 8 * 6(%rdi), %rbp
	mov 8 * 7(%rdi), %rsp
	.irp n, 12, 13, 14, 15
	mov 8 * \n(%rdi), %r\n
	.endr
	jmp *8 * 16(%rdi)

enter_handler:
	.irp name, rbx, rbp, r12, r13, r14, r15, rsi
	push %\name
	.endr
	sub $128, %rsp
	// The frame that `iretq` takes.
	mov %rsp, %rdx
	mov %ss, %eax
	push %rax
	push %rdx
	pushfq
	mov %cs, %eax
	push %rax
	push $1f
	push %rdi
	each_register fill
	ret
1:	each_register store
	mov %rsp, %rsi
	mov 128(%rsp), %rdi
	mov $16, %ecx
	rep movsq
	add $136, %rsp
	.irp name, r15, r14, r13, r12, rbp, rbx
	pop %\name
	.endr
	ret

// The wrapper changes every register that a callee may, and nothing else.
__wrap_wrapped:
	.irp name, rax, rcx, rdx, r8, r9, r10, r11
	mov $-1, %\name
	.endr
	jmp __real_wrapped
