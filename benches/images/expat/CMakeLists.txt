cmake_minimum_required(VERSION 3.21)
project(image C ASM)

foreach(option BUILD_tools BUILD_examples BUILD_tests BUILD_shared)
  set(${option} OFF CACHE BOOL "")
endforeach()
# Expat's file takes itself for the top one.
include_directories(board upstream/expat/lib ${PROJECT_BINARY_DIR}/upstream/expat)
add_subdirectory(upstream/expat EXCLUDE_FROM_ALL)

add_executable(image.elf board/rv32.S board/board.c main.c)
target_link_libraries(image.elf expat)
