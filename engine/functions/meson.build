sources += files(
  'function.c',
  'strips.c',
)
