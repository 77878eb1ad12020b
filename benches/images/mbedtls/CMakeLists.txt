cmake_minimum_required(VERSION 3.21)
project(image C ASM)

foreach(option ENABLE_PROGRAMS ENABLE_TESTING MBEDTLS_FATAL_WARNINGS)
  set(${option} OFF CACHE BOOL "")
endforeach()
include_directories(. board)
add_compile_definitions(MBEDTLS_CONFIG_FILE="settings.h")
add_subdirectory(upstream/vendor EXCLUDE_FROM_ALL)

add_executable(image.elf board/cortex_m.S board/board.c main.c)
target_link_libraries(image.elf mbedtls)
