sources += files(
  'cast.c',
  'cast_number.c',
  'cast_time.c',
  'cast_text.c',
  'function.c',
  'strips.c',
  'state.c',
)
