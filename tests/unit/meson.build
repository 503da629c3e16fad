check = dependency('check', required: false)
unit_tests = [
  'base',
  'formats',
  'json',
  'types',
  'value_text',
]
if check.found()
  foreach name : unit_tests
    program = executable(
      'test_' + name, 'test_' + name + '.c', 'main.c',
      dependencies: [riffle_dependency, check],
      build_by_default: false,
    )
    test(name, program, timeout: 300)
  endforeach
endif
