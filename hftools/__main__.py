from hftools.cli import main

main()
