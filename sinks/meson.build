sources += files(
)
subdir('formats')
