subdir('base')
subdir('types')
subdir('columns')
subdir('json')
subdir('sql')
subdir('functions')
subdir('aggregates')
subdir('query')
subdir('tables')
subdir('views')
subdir('segments')
subdir('catalog')
subdir('outbox')
subdir('statements')

sources += files(
  'engine.c',
  'format_of_path.c',
  'operations.c',
  'source.c',
  'switches.c',
  'upkeep.c',
)
