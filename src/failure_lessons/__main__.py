from failure_lessons.cli.main import main

main()
