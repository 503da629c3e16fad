# systemd looks under /usr and /usr/local, whatever libdir is.
paths = {'bindir': get_option('prefix') / get_option('bindir'), 'configdir': config_dir}
configure_file(input: 'riffle.service.in', output: 'riffle.service', configuration: paths, install_dir: 'lib/systemd/system')
configure_file(input: 'riffle.tmpfiles.in', output: 'riffle.conf', configuration: paths, install_dir: 'lib/tmpfiles.d')
install_data('riffle.sysusers', rename: 'riffle.conf', install_dir: 'lib/sysusers.d')
