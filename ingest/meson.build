sources += files(
)
subdir('kafka')
