check = dependency('check', required: false)
unit_tests = [
  'aggregates',
  'base',
  'key_table',
  'functions',
  'formats',
  'json',
  'columns',
  'types',
  'value_text',
  'bitpack',
  'codecs',
  'disk_store',
  'recovery',
  'sql',
  'statements',
  'threads',
]
if check.found()
  unit_support = static_library(
    'unit_support', 'faulty_files.c', 'json_oracle.c', 'stored_parts.c',
    dependencies: [riffle_dependency, check],
    build_by_default: false,
  )
  foreach name : unit_tests
    program = executable(
      'test_' + name, 'test_' + name + '.c', 'main.c',
      link_with: unit_support,
      dependencies: [riffle_dependency, check],
      build_by_default: false,
    )
    test(name, program, timeout: 300)
  endforeach
endif
