from livetrack.cli.main import main

main()
