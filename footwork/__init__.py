"""The program: commands, the server and its workers, the demo, the benchmark, backups and checks."""
