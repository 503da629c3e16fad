sources += files(
  'command_local.c',
  'host.c',
  'log.c',
  'streams.c',
  'terminal.c',
  'worker_pool.c',
)
