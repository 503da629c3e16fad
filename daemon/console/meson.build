# The scripts become one module, so each may use what the earlier ones define.
sources += custom_target(
  'console',
  input: ['page.html', 'style.css', 'basics.js', 'plot.js', 'graph.js', 'panels.js', 'query.js', 'main.js'],
  output: 'console.c',
  command: [find_program('python3'), files('embed.py'), '@OUTPUT@', '@INPUT@'],
)
