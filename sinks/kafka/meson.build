sources += files(
  'producers.c',
  'sender.c',
  'transaction.c',
)
