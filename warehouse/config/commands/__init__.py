"""The subcommands of `footwork`. Each imports its work when it runs, so that `--help` is instant."""
