"""What depends on the operating system: files, processes, the shell and the log for bug reports."""
