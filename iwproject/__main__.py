"""`python -m iwproject` is the `iwlab` command. Slurm jobs, the Colab notebook and child processes start it so."""

from workbench.cli import main

main()
