/// It replaces `malloc` for LLVM too. Passes run a few per cent faster with its version 2 than with 3, or with glibc's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    irgym_worker::main()
}
