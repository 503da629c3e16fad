sources += files(
  'extract.c',
  'merge_patch.c',
  'normalize.c',
  'read.c',
  'scanner.c',
  'write.c',
)
