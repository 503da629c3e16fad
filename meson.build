project(
  'riffle', 'c', 'cpp',
  version: '0.1.0',
  meson_version: '>= 1.0.0',
  default_options: ['c_std=gnu17', 'cpp_std=c++17', 'warning_level=2', 'werror=true', 'optimization=3', 'debug=true'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DRIFFLE_VERSION="@0@"'.format(meson.project_version()),
  '-fno-strict-aliasing', # Kernels view one column's bytes under several types.
  '-fno-math-errno',
  '-ffp-contract=off', # Fused multiply-add would make results depend on the CPU.
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  '-Wvla',
  '-Wno-unused-parameter', # Callbacks share signatures.
  '-Wno-missing-field-initializers',
  language: 'c',
)
if get_option('portable')
  add_project_arguments('-DRIFFLE_PORTABLE', language: 'c')
endif

libraries = [
  cc.find_library('m'),
  dependency('threads'),
  dependency('glib-2.0', include_type: 'system'),
  dependency('libpcre2-8'),
  dependency('libxxhash'),
  dependency('nettle'),
  dependency('libzstd'),
  dependency('liblz4'),
  dependency('zlib'),
  dependency('libcrypt'),
  dependency('libuv'),
  dependency('rdkafka'),
  dependency('libmicrohttpd'),
  dependency('libcurl', version: '>= 7.84'),
  dependency('inih'),
  dependency('libsystemd'),
  dependency('libedit', include_type: 'system'),
  dependency('yajl'),
]

sources = []
subdir('engine')
subdir('ingest')
subdir('sinks')
subdir('daemon')

riffle_library = static_library('riffle', sources, dependencies: libraries)
riffle_dependency = declare_dependency(
  link_with: riffle_library,
  dependencies: libraries,
  include_directories: include_directories('.'),
)

# Sanitizers bring their own allocator. On glibc's, consuming a Kafka message costs twice as much.
program_sources = files('daemon/main.c')
allocator = []
if get_option('b_sanitize') == 'none'
  program_sources += files('daemon/allocator.c')
  allocator = dependency('jemalloc')
endif
executable(
  'riffle', program_sources,
  dependencies: [allocator, riffle_dependency],
  install: true,
)

subdir('conf')
subdir('systemd')
install_man('docs/riffle.1')
install_subdir('docs', install_dir: get_option('datadir') / 'doc/riffle', strip_directory: true, exclude_files: 'riffle.1')

subdir('tests/unit')
subdir('tests/simulation')
subdir('tests/fuzz')
subdir('tests/sql')
