; A load through the flat address space, which x86 does not have.
target triple = "nvptx64-nvidia-cuda"

define i32 @through_flat(ptr addrspace(3) %shared) {
  %flat = addrspacecast ptr addrspace(3) %shared to ptr
  %value = load i32, ptr %flat
  ret i32 %value
}
