from prodsim_core.cli.main import main

main()
