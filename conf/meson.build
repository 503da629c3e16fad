install_subdir('pipelines', install_dir: get_option('datadir') / 'riffle')
install_data('alerts.yml', install_dir: get_option('datadir') / 'riffle')
install_data('completion.bash', rename: 'riffle', install_dir: get_option('datadir') / 'bash-completion/completions')

config_dir = get_option('prefix') / get_option('sysconfdir') / 'riffle'
install_emptydir(config_dir / 'pipelines')
# install_data would overwrite the operator's file at each upgrade.
meson.add_install_script(
  'sh', '-c', '[ -e "$DESTDIR$2" ] || install -m 644 "$1" "$DESTDIR$2"',
  'sh', files('riffle.conf'), config_dir / 'riffle.conf',
)
