project('image', 'c', default_options: ['c_std=gnu11'])

includes = include_directories('board', 'upstream/liblc3/include')
# Only the frame lengths of Bluetooth LE Audio.
add_project_arguments('-DLC3_PLUS=0', '-DLC3_PLUS_HR=0', '-ffast-math', language: 'c')

sources = []
foreach name : ['attdet', 'bits', 'bwdet', 'energy', 'lc3', 'ltpf', 'mdct', 'plc', 'sns', 'spec', 'tables', 'tns']
  sources += 'upstream/liblc3/src' / name + '.c'
endforeach
codec = static_library('lc3', sources, include_directories: includes)

executable('image.elf', 'board/cortex_m.S', 'board/board.c', 'main.c', include_directories: includes, link_with: codec,
  dependencies: meson.get_compiler('c').find_library('m'))
