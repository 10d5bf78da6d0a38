from coflab.cli import main

main()
