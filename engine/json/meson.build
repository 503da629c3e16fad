sources += files(
  'normalize.c',
  'scanner.c',
  'write.c',
)
