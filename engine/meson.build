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
subdir('catalog')
subdir('statements')

sources += files(
  'engine.c',
  'format_of_path.c',
  'source.c',
  'upkeep.c',
)
