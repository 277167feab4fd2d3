from mabreport.cli import main

main()
