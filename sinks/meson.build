sources += files(
)
subdir('formats')
subdir('parts')
