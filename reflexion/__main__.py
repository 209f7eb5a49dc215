from reflexion.cli import main

main()
