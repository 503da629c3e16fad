sources += files(
  'extract.c',
  'normalize.c',
  'read.c',
  'scanner.c',
  'write.c',
)
