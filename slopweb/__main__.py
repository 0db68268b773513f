from slopweb.cli import main

main()
