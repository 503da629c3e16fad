sources += files(
  'normalize.c',
  'read.c',
  'scanner.c',
  'write.c',
)
