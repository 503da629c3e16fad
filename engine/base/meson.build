sources += files(
  'arena.c',
  'base.c',
  'bitpack.c',
  'buffer.c',
  'durations.c',
  'error.c',
  'memory.c',
  'str.c',
  'wakeup.c',
  'workers.c',
)
