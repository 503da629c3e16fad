sources += files(
)
subdir('formats')
subdir('kafka')
subdir('parts')
