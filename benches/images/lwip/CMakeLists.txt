cmake_minimum_required(VERSION 3.21)
project(image C ASM)

set(LWIP_DIR ${PROJECT_SOURCE_DIR}/upstream)
include_directories(. board ${LWIP_DIR}/src/include)
include(${LWIP_DIR}/src/Filelists.cmake)

add_executable(image.elf board/cortex_m.S board/board.c clock.c main.c)
target_link_libraries(image.elf lwipcore)
