from goalpath.cli import main

main(prog_name="goalpath")
