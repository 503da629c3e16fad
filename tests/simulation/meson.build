if check.found()
  simulate = executable(
    'simulate', 'model.c', 'extras.c', 'world.c', 'history.c', 'cases.c', '../unit/main.c',
    link_with: unit_support,
    link_args: '-Wl,--wrap=memory_admit', # So that any one request for memory can be refused.
    dependencies: [riffle_dependency, check],
    build_by_default: false,
  )
  test('simulation', simulate, timeout: 300)
endif
