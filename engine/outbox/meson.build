sources += files(
  'messages.c',
  'queue.c',
  'routes.c',
)
